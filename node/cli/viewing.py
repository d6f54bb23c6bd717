"""Commands that open the dashboard, and complete commands in a shell."""

from ..client import Client
from ..home.paths import replacing
from .command import Arguments, Result, command, option


@command()
def ui(arguments: Arguments) -> Result:
    """Open the dashboard in a browser. With --json, only print its address."""
    client = Client(arguments.home)
    url = client.ui()["url"]
    if not arguments.json:
        import webbrowser

        # The address holds the token, and other users could read it in the browser's command line.
        with replacing(client.home.dashboard) as file:
            file.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={url}">'.encode())
        webbrowser.open(client.home.dashboard.as_uri())
    return Result({"url": url}, ["If no browser opened, open this address, and keep it to yourself:", url])


@command(option("shell", choices=["bash", "zsh", "fish", "tcsh"], help="the shell to print a script for"))
def completion(arguments: Arguments) -> Result:
    """Print a script that completes fedke's commands and options."""
    import shtab

    from .main import commands, parser

    script = shtab.complete(parser(commands()), arguments.shell)
    return Result({"script": script}, [script])
