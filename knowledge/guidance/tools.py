"""Translates the tools that a lesson names into the tools that its reader has."""

import re
from collections.abc import Sequence

from ..model.lesson import Lesson

_ENGINE = r"(web|google|duckduckgo|bing|brave|tavily|wiki\w*)"
# What a tool is for, told from the words of its name. The first match wins. Each says how to put it to an
# agent that has no such tool.
_ROLES = {
    "a web search": f"{_ENGINE} ?search|search {_ENGINE}",
    "a way to open web pages": r"visit (web)?page|web ?fetch|fetch url|^browse|^browser$|browser navigate",
    "a way to run Python": r"python|execute code|code exec|run code|jupyter",
    "a shell": r"^(execute |run )?(bash|shell|terminal|cmd|command|exec)( exec| tool| command)?$",
    "a file editor": r"editor|^((multi ?)?edit|write|create|insert)( to)?( file)?$|apply patch|str replace",
    "a way to read files": r"^(read|open|view|cat)( file)?$",
    "a way to search files": r"^(grep|glob|find file|search (dir|files?))$",
    "your final answer": r"^(final answer|finish|submit)$",
}
# Failing a tool of the same role, one of these will do the job.
_FALLBACKS = {
    "a way to read files": ("a file editor", "a shell"),
    "a way to search files": ("a shell",),
    "a file editor": ("a shell",),
    "a way to run Python": ("a shell",),
}


def translated(lesson: Lesson, available: Sequence[str]) -> Lesson:
    """Afterwards the lesson names no tool that is not `available`."""
    lacking = {tool: _stand_in(tool, available) for tool in lesson.tools if tool and tool not in available}
    if not lacking:
        return lesson
    # A name such as `open` is also a word, so it counts only where it is written as code.
    names = sorted(lacking, key=len, reverse=True)
    pattern = "|".join(
        rf"(?<=`){re.escape(name)}(?=[`( ])|(?<![\w.]){re.escape(name)}(?=\()"
        if name.isalpha() and name[1:].islower()
        else rf"(?<![\w./-]){re.escape(name)}(?![\w/-])"
        for name in names
    )
    return lesson.map_text(lambda text: re.sub(pattern, lambda found: lacking[found[0]], text))


def _stand_in(tool: str, available: Sequence[str]) -> str:
    words, role = _words(tool), _role(tool)
    for other in available:
        if sorted(_words(other).split()) == sorted(words.split()):
            return other
    for wanted in (role, *_FALLBACKS.get(role, ())) if role else ():
        for other in available:
            if _role(other) == wanted:
                return other
    return f"<{role or 'a way to ' + words}>"


def _words(tool: str) -> str:
    name = tool.rpartition("__")[2]  # MCP hosts put the server's name first.
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def _role(tool: str) -> str:
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, _words(tool))), "")


# What each framework calls its standard tools, for a caller that names the framework and lists none.
STANDARD_TOOLS = {
    "camel": ("shell_exec", "execute_code", "write_to_file", "search_google", "browse_url"),
    "claude-code": ("Bash", "Read", "Edit", "Write", "Grep", "Glob", "WebSearch", "WebFetch"),
    "codex": ("shell", "apply_patch"),
    "mini-swe-agent": ("bash",),
    "openhands": ("terminal", "file_editor", "finish"),
    "smolagents": ("python_interpreter", "web_search", "visit_webpage", "final_answer"),
    "swe-agent": ("bash", "str_replace_editor", "submit"),
}
