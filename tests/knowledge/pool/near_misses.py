"""Advice that differs by a word or a mark, and rewordings of one lesson. Model-written and model-labelled.

A line with {a|b|c} gives three pairs.
"""

import re
from itertools import combinations

from fedke.knowledge.model.lesson import Lesson
from tests.knowledge.lesson_pairs import pairs

_LINES = {
    "quantifiers": """
        Drain {one|every|another} node before the upgrade; Purge {all|some|most} of the cached pages
        Sign {each|any|no} artifact in the bundle; Back up {both|either|neither} of the replicas
        Vacuum {a few|many|several} tables at a time; Notify {everyone|someone|nobody} on the rota
        Rebuild {the whole|half the|part of the} index; {Always|Sometimes|Rarely} squash before merging
        Keep {at least|at most|exactly} two copies; Invalidate {a|the|every} session on logout
        Request {more|less|enough} memory for the job; Mock {only|also|even} the payment client
        Rerun the {test|tests|other tests} that failed; Rotate the key {once|twice|daily}
        Migrate {this|each|that} tenant by hand""",
    "modals": """
        You {must|may|should} pin the base image; A reviewer {can|must|might} approve the plan
        The job {will|could|should} retry on a timeout; Callers {need to|ought to|are free to} close it
        A docstring is {required|optional|preferred} here; Clients {shall|may|would} send a nonce
        You {have to|can|had better} rebase first; Hotfixes {must not|need not|should not} wait for review
        It is {safe|necessary|possible} to delete the lock; {Try to|Be sure to|Feel free to} add a test
        The flag {has to|used to|is going to} be set; Workers {cannot|may not|will not} share a socket
        Force pushes are {allowed|expected|tolerated} on drafts; {Consider|Start|Avoid} caching the result
        The seed {must|can|should} be fixed in tests""",
    "order": """
        Run the linter {before|after|during} the build; {Stop, then flush|Flush, then stop|Stop or flush} it
        Apply the schema change {first|last|next}; Close the file {before|after|while} renaming it
        {Tag and then push|Push and then tag|Tag and push}; Load {A then B|B then A|A with B}
        Wait {until|unless|after} the probe passes; Deploy {web before api|api before web|web and api}
        Take the {earliest|latest|next} snapshot; Sort by {date, then name|name, then date|date and name}
        Run {`lint && test`|`test && lint`|`lint & test`}; Lock {users, orders|orders, users|users}
        Put the import {above|below|beside} the patch; Revoke the key {now|later|beforehand}
        Replay the {oldest|newest|previous} event first""",
    "direction": """
        Copy the dump {to|from|within} staging; Convert {YAML to JSON|JSON to YAML|YAML and JSON}
        Scale the pool {up|down|out}; {Raise|Lower|Keep} the connection limit
        Rebase {main onto dev|dev onto main|dev with main}; Move the check {into|out of|around} the loop
        Allow {inbound|outbound|internal} traffic; Run {`cp a b`|`cp b a`|`mv a b`}
        {Push|Pull|Fetch} the tags; Shift the window {left|right|back} by a day
        Replace {tabs with spaces|spaces with tabs|tabs and spaces}; {Import|Export|Report} the keys
        Check that used {>|<|>=} quota; {Upgrade|Downgrade|Update} the driver
        Point {the alias at the index|the index at the alias|the alias and the index}""",
    "numbers": """
        Use {2|4|8} workers; Wait {1.5|15|1,5} seconds; Pin Python {3.1|3.10|3.11}
        Retry {two|three|ten} times; Set the offset to {-1|1|+1}; Limit uploads to 10 {MB|Mb|GB}
        Run chmod {644|664|0644} on it; Listen on port {80|8080|443}; Sample {5%|5|.5} of requests
        Read the {second|third|last} column; Expire it after 30{s|m|M}; Require {>=2|>2|==2} of the SDK
        Keep {1000|1.000|100} rows; Reset to {HEAD~1|HEAD^1|HEAD~2}; Allow {1-3|13|1, 3} retries""",
    "negation": """
        {Do|Do not|Do not just} commit the lock file; {Never|Always|Only} run it as root
        Build {with|without|within} the cache; The call {is|isn't|is hardly} thread-safe
        {Enable|Disable|Re-enable} the hook; Pass {--verify|--no-verify|--verify=no}
        {No, retry|No retry|Now retry} on errors; Skip it {if|unless|even if} CI is set
        Assert x {==|!=|=} y; Use {a signed|an unsigned|a resigned} integer; Match {!|^|}vendor
        {Don't stop, drain|Don't, stop drain|Stop, don't drain} the node; {Mount|Unmount|Remount} it
        {Nothing|Something|Anything} may write there; 请{不要|要|先}删除缓存""",
    "scope": """
        Clear the cache {in CI|locally|everywhere}; Set it for {this user|all users|this repository}
        Install it {globally|locally|temporarily}; Delete {merged|unmerged|remote} branches
        Run it on {staging|production|the laptop}; Format {changed|staged|all} files
        Remove {./build|/build|~/build}; Run git add {.|..|-u}; Ignore {*.log|**/*.log|.log}
        {Only admins delete|Admins only delete|Admins delete only} logs; Sync {src/|src|src/.}
        Grant it on the {table|schema|database}; Retry {failed|timed-out|the} jobs
        Patch it on {Linux|macOS|Windows}; Lock the {row|page|table} first""",
    "spelling": """
        Run git branch {-d|-D|-m}; import {Queue|queue|QUEUE}; Set it to {True|true|"true"}
        Press {G|g|gg}; cut -d {" "|"  "|""}; Call {save|save!|save?}; {Rscript|rscript|RScript} a.R
        dig {example.org|example.org.|.example.org}; echo {`date`|date|'date'}; Name it {é|É|e}
        Use {foo_bar|foo-bar|foo bar}; rm -r {tmp/*|tmp/ *|tmp /*}; cd {.|..|...}""",
}


def near_misses(text):
    for line in re.split(r"\n\s*|(?<! ); ", text.strip()):
        before, choices, after = re.fullmatch(r"(.*)\{(.*)\}(.*)", line).groups()
        lessons = [
            Lesson("Keep the service healthy", (before + each + after,)) for each in choices.split("|")
        ]
        yield from combinations(lessons, 2)


NEAR_MISSES = {kind: list(near_misses(text)) for kind, text in _LINES.items()}

REWORDINGS = pairs("""
Roll back a failed deployment | Find the last healthy release | Redeploy that release
Revert a deployment that failed | Look up the last good release | Deploy that release again

Add an environment variable to the service | Declare it in the config schema | Set it in the Helm values
Give the service a new environment variable | Add it to the config schema | Put its value in the Helm values

The migration hangs on a table lock | Find the blocking session | Terminate it
A table lock makes the migration hang | Identify the session that blocks it | End that session

Update the snapshot tests | Run `jest -u` | Review the diff
Refresh the test snapshots | Run `jest -u` | Look over the changes

Profile a slow endpoint | Record a flame graph | Optimise the widest frame
Find out why an endpoint is slow | Capture a flame graph | Speed up the widest frame

Set up the development database | Start Postgres with compose | Load the seed data
Prepare a database for development | Bring up Postgres using compose | Import the seed data

Translate a new UI string | Add the key to en.json | Run the extraction script
Localise a new string in the UI | Put the key in en.json | Run the extract script

Remove a feature flag | Delete the dead branch of the code | Archive the flag
Clean up an old feature flag | Remove the unused code path | Archive the flag

The Docker daemon is not running | Start Docker and try again
Cannot connect because the Docker daemon is down | Start Docker, then retry

Review a pull request | Read the description | Run the tests locally | Comment on the diff
Do a code review of a pull request | Read its description | Run the tests on your machine | Leave comments

Back up the production database | Take a snapshot | Check that it restores
Make a backup of the production DB | Create a snapshot | Verify that it can be restored

Fix a circular import | Move the shared code to a new module
Resolve an import cycle | Extract the shared code into its own module

Paginate a large API response | Use the cursor from each page
Page through a big API result | Follow the cursor returned with each page

Add an index without downtime | Create the index concurrently
Create a database index with no downtime | Build the index concurrently

Handle an expired access token | Refresh the token | Repeat the request
Deal with an access token that has expired | Get a fresh token | Send the request again

The CI cache is stale | Bump the cache key
Stale cache in CI | Change the cache key

Rename a public function | Keep the old name as a deprecated alias
Change the name of a public function | Leave a deprecated alias under the old name

Parse dates from a CSV export | Give the format explicitly ! Do not rely on the locale
Read the dates in an exported CSV | Specify the date format ! Never depend on the locale

Upload a large file to S3 | Use a multipart upload
Send a big file to S3 | Upload it in multiple parts

Write a unit test for a bug fix | Make the test fail first | Then apply the fix
Add a regression test when fixing a bug | See the test fail first | Apply the fix afterwards

The pod keeps restarting | Read the logs of the previous container
A pod restarts again and again | Check the previous container's logs

Generate the protobuf stubs | Run `buf generate`
Regenerate code from the protobuf files | Run `buf generate`

Store a user's password | Hash it with argon2 ! Never log it
Save user passwords | Use argon2 to hash them ! Do not write them to logs

Lower the bundle size of the web app | Load rare routes lazily
Make the web app's bundle smaller | Lazy-load the routes that are rarely used
""")
