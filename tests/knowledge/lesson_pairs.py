"""Pairs of lessons that are, or are not, the same lesson. Model-written and model-labelled.

A lesson is written as "task | step | step ! correction".
"""

from fedke.knowledge.model.lesson import Lesson


def lesson(text):
    steps, *corrections = text.split(" ! ")
    task, *workflow = steps.split(" | ")
    return Lesson(task, tuple(workflow), tuple(corrections))


def pairs(text):
    return [tuple(map(lesson, block.splitlines())) for block in text.strip().split("\n\n")]


SAME = pairs("""
Free disk space on a build server | Find the largest directories | Delete old build artifacts | Check the free space again
Free up disk space on a build server | Locate the biggest folders | Remove stale build artifacts | Verify the free space

Rotate an expired API key | Create a new key in the console | Update the secret in the vault | Revoke the old key
Rotate an API key that has expired | Generate a new key in the console | Change the secret in the vault | Revoke the old key

Debug a flaky test | Run the test many times in a loop | Look for shared state between tests | Isolate the shared state ! Do not add sleeps
Troubleshoot a flaky test | Run the test repeatedly in a loop | Search for state shared between tests | Isolate the shared state ! Don't add sleeps

Speed up a slow SQL query | Inspect the query plan | Add an index on the filtered column | Run the query again
Make a slow SQL query faster | Examine the query plan | Create an index on the filtered column | Rerun the query

ModuleNotFoundError: No module named 'yaml' | Run `pip install pyyaml`
ModuleNotFoundError: No module named 'yaml' | Execute `pip install pyyaml`

Cancel a hotel booking for a customer | Look up the booking | Check the cancellation policy | Ask the customer to confirm | Cancel the booking
Cancel a customer's hotel reservation | Find the reservation | Verify the cancellation policy | Ask the user to confirm | Cancel the reservation

Summarise a long PDF report | Extract the text page by page | Split it into sections | Summarise each section | Combine the summaries
Summarise a lengthy PDF report | Extract the text of each page | Divide the text into sections | Summarise every section | Merge the summaries

Undo the last commit but keep its changes | git reset --soft HEAD~1
Revert the last commit and keep the changes | git reset --soft HEAD~1

Find the release year of a film | Search the web for the film's title | Open the encyclopedia page | Read the year from the infobox
Look up a film's release year | Search the web for the title of the film | Open its encyclopedia page | Read the year in the infobox

Fix a failing Docker build | Read the build log | Find the failing layer | Edit the Dockerfile | Build the image again
Repair a broken Docker build | Review the build log | Identify the layer that fails | Modify the Dockerfile | Rebuild the image

Clean a mug and put it on the shelf | Find the mug | Pick up the mug | Rinse it in the sink | Put it on the shelf
Clean a mug and place it on a shelf | Locate the mug | Take the mug | Rinse the mug in the sink | Place the mug on the shelf

Handle a rate limit from an API ! Wait for the time in the Retry-After header before you retry
Handle an API rate limit ! Wait the time given in the Retry-After header before retrying

Upgrade a dependency safely | Read the changelog | Update the pinned version | Run the whole test suite
Safely upgrade a dependency | Review the changelog | Change the pinned version | Run the full test suite

Buy a product within a budget | Search for the product | Filter the results by price | Select the required options | Click the buy button
Purchase a product within a budget | Search for the product | Filter results by price | Choose the needed options | Press the buy button

Restore a database from a backup | Stop the application | Load the latest backup | Verify the row counts | Start the application
Restore a database from its backup | Shut down the app | Load the most recent backup | Check the row counts | Launch the app

Deduplicate rows in a CSV file | Load the file into a dataframe | Drop the duplicate rows | Save the result
Remove duplicate rows from a CSV file | Load the file in a dataframe | Remove the duplicated rows | Save the result

Reset a forgotten password | Open the login page | Click the reset link | Enter the account's email address
Reset a password that was forgotten | Open the sign-in page | Click on the reset link | Type the email address of the account

Track down a memory leak | Take a heap snapshot | Run the workload | Compare the snapshots
Track down a memory leak in a service | Capture a heap snapshot | Execute the workload | Compare the two snapshots

Renew a TLS certificate | Request a new certificate | Install it on the load balancer | Check the expiry date
Renew the TLS certificate | Obtain a new certificate | Install the certificate on the load balancer | Confirm the expiration date

Answer a question about a table in a document | Locate the table | Read the relevant row | Report the value with its unit
Answer a question on a table within a document | Find the table | Read the row that is relevant | State the value with its unit

Scrape a table from a web page | Download the page | Parse the HTML | Extract the table rows | Save them as CSV
Scrape a table from a website | Fetch the page | Parse its HTML | Extract the rows of the table | Store them as CSV

Refund a customer's order | Look up the order | Check that it is eligible | Issue the refund | Tell the customer
Refund an order for a customer | Find the order | Verify that it is eligible | Issue the refund | Notify the customer

Find which commit broke a test | Start a bisect session | Mark a good commit and a bad commit | Run the test at each step
Identify the commit that broke a test | Begin a bisect session | Mark a good and a bad commit | Run the test on every step

Add a column to a large table | Add the column as nullable | Backfill it in batches | Add the constraint
Add a column to a big table | Create the column as nullable | Backfill the column in batches | Create the constraint

Reduce the size of a Docker image | Use a slim base image | Remove the build tools ! Do not copy the whole repository
Shrink a Docker image | Use a slim base image | Delete the build tools ! Don't copy the entire repo

Translate a document and keep its layout | Extract the text blocks | Translate each block | Put the blocks back
Translate a document while preserving its layout | Extract the blocks of text | Translate every block | Put the blocks back

Investigate high CPU usage | List the busiest processes | Profile the top process | Fix the hot function
Diagnose high CPU usage | Show the busiest processes | Profile the top process | Optimise the hot function

Schedule a meeting with several people | Get everyone's availability | Pick a common slot | Send the invitation
Arrange a meeting with several people | Collect everyone's availability | Choose a common slot | Send the invite

Recover a deleted branch | Find its last commit in the reflog | Create a branch at that commit
Restore a deleted branch | Locate its last commit in the reflog | Make a new branch at that commit

Validate a JSON file against a schema | Load the schema | Load the file | Report every violation
Check a JSON file against a schema | Load the schema | Read the file | List all violations
""")  # noqa: E501

_LONG = " | ".join(
    f"{verb} the {thing}"
    for verb in ("Inspect", "Back up", "Validate", "Tag", "Document", "Monitor")
    for thing in ("schema", "cache", "queue", "index", "replica", "gateway", "scheduler", "ledger")
)
_RAMBLE = "Go through the service and note how it behaves under load, " * 30

DIFFERENT = pairs(f"""
Clear the queue | Delete all the jobs in the queue
Clear the queue | Delete all the failed jobs in the queue

Clear the queue | List the failed jobs | Delete the jobs
Clear the queue | List the failed jobs | Delete the failed jobs

Free disk space | Compress the log files
Free disk space | Compress the old log files

Publish a branch | Push the branch to the remote
Publish a branch | Force push the branch to the remote

Refund an order | Check that it is approved | Refund the order to the original card
Refund an order | Check that it is approved | Refund the order to the original card if approved

Prepare a release | {_LONG} | Restart the workers
Prepare a release | {_LONG} | Stop the workers

Prepare a release | {_LONG} | Archive the audit logs
Prepare a release | {_LONG} | Delete the audit logs

Prepare a release | {_LONG} | Restart the nginx service
Prepare a release | {_LONG} | Restart the postgres service

Prepare a release | {_RAMBLE}then archive the logs
Prepare a release | {_RAMBLE}then shred the logs

Prepare a release | {_RAMBLE}then rotate the logs
Prepare a release | {_RAMBLE}then rotate the logs and wipe the disks

Deploy a schema change | Apply the migrations | Restart the service
Deploy a schema change | Restart the service | Apply the migrations

Deploy a schema change | Apply the migrations, then restart the service
Deploy a schema change | Restart the service, then apply the migrations

Deploy a schema change | Apply the migrations before restarting the service
Deploy a schema change | Apply the migrations after restarting the service

Sync two environments | Copy the data from staging to production
Sync two environments | Copy the data from production to staging

Transfer a file | Copy the archive to the server
Transfer a file | Copy the archive from the server

Indent a Makefile ! Use tabs, not spaces
Indent a Makefile ! Use spaces, not tabs

Push a rebased branch | Force the push
Push a rebased branch | Never force the push

Push a rebased branch | git push --force
Push a rebased branch | git push --force-with-lease

List the containers | docker ps
List the containers | podman ps

Delete a branch | Run git branch -d on it
Delete a branch | Run git branch -D on it

Fix a request timeout | Increase the timeout in the client settings
Fix a request timeout | Decrease the timeout in the client settings

Fix a request timeout | Set the timeout to 30 seconds
Fix a request timeout | Set the timeout to 30 minutes

Fix a request timeout | Retry the request three times
Fix a request timeout | Retry the request five times

Fix a broken build | Use Node 18
Fix a broken build | Use Node 20

Fix a broken plugin | Install the plugin with the package manager
Fix a broken plugin | Uninstall the plugin with the package manager

Fix a stuck job | Lock the table while the job runs
Fix a stuck job | Unlock the table while the job runs

Parse a config file | Load the file as YAML
Parse a config file | Load the file as TOML

Rank the products | Sort the rows by price in ascending order
Rank the products | Sort the rows by price in descending order

Rank the products | Sort the rows by price
Rank the products | Sort the rows by rating

Tune a cache | Turn on compression for the cache
Tune a cache | Turn off compression for the cache

ModuleNotFoundError: No module named 'yaml' | Install the missing package
ModuleNotFoundError: No module named 'toml' | Install the missing package

Cancel a flight reservation | Get the reservation details | Ask the user to confirm
Change a flight reservation | Get the reservation details | Ask the user to confirm

Fix a bug in a Python library | Reproduce the bug | Edit the function | Run the tests
Fix a bug in a Rust library | Reproduce the bug | Edit the function | Run the tests

Fix a bug in a library | Reproduce the bug | Edit the function | Run the tests
Fix a bug in a library | Reproduce the bug | Edit the function | Skip the tests

Fix a bug in a library | Reproduce the bug | Run the tests
Fix a bug in a library | Reproduce the bug | Run the tests ! Do not edit the tests

Install a package | Install the package with pip
Install a package | Install the package with conda

Update a feature branch | Merge the main branch into the feature branch
Update a feature branch | Merge the feature branch into the main branch

Update a feature branch | Merge the latest changes of the main branch
Update a feature branch | Rebase on the latest changes of the main branch

Fill in missing values | Replace the missing values with the mean of the column
Fill in missing values | Replace the missing values with the median of the column

Pick a flight | Choose the cheapest flight in the results
Pick a flight | Choose the earliest flight in the results

Compare two sizes | Check that size > limit
Compare two sizes | Check that size < limit

修复数据库连接 | 检查密码
转换货币汇率 | 获取最新汇率

Исправить подключение к базе | Проверить пароль
Исправить подключение к базе | Удалить пароль

Clean up a folder | Delete the files
Clean up a folder | Delete the files that are older than a year

Schedule a report | Send the report every day
Schedule a report | Send the report every week

Handle a failing deploy | Roll back to the previous release
Handle a failing deploy | Roll forward to the next release

Fix a permission error | Make the file readable
Fix a permission error | Make the file writable

Clean a data set | Drop the rows with missing values
Clean a data set | Drop the columns with missing values

Fix a slow page | Load the script before the stylesheet
Fix a slow page | Load the stylesheet before the script

Store a timestamp | Convert the time to UTC
Store a timestamp | Convert the time from UTC

Join two tables | Use an inner join on the key
Join two tables | Use an outer join on the key

Fix a rounding error | Round the result up
Fix a rounding error | Round the result down

Secure a bucket | Grant access to the team
Secure a bucket | Revoke access from the team

Tune a worker pool | Double the number of workers
Tune a worker pool | Halve the number of workers

Match a name | Use a case-sensitive comparison
Match a name | Use a case-insensitive comparison

Edit a shell profile | Append the folder to the search path
Edit a shell profile | Prepend the folder to the search path

Copy an object | Make a deep copy of the settings
Copy an object | Make a shallow copy of the settings

Scale a service | Scale the service horizontally
Scale a service | Scale the service vertically

Fix a failing test | Update the test
Fix a failing test | Update the code

Prepare a report | Include the archived projects in the report
Prepare a report | Exclude the archived projects from the report

Reset a branch | Do a soft reset to the previous commit
Reset a branch | Do a hard reset to the previous commit
""")
