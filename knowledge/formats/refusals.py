"""Results that say a call never ran, because the person, a permission rule or a hook forbade it."""

import re

# Each is matched at the start of a result, so a command that only prints such words is not taken for one.
_REFUSAL = re.compile(
    "|".join(
        (
            # Claude Code
            r"The user doesn't want to (?:proceed with this tool use|take this action)",
            r"\[Request interrupted by user for tool use",
            r"Permission for this (?:tool use|action|command) (?:was|has been) (?:denied|not settled)",
            r"Permission to (?:use|read|edit|write) (?s:.{1,20000}?) has been (?:auto-)?denied",
            r"Claude requested permissions to ",
            r"This (?:Bash )?command (?:requires approval|contains multiple operations\. The following)",
            r"File is in a directory that is denied by your permission settings",
            r"(?:Hook )?PreToolUse:\S+ (?:hook (?:blocking )?error|denied this tool)",
            r"\w+ operation blocked by hook",
            # Codex
            r"(?:exec command |patch )?rejected by user",
            r"patch rejected: ",
            r"(?:Command|Tool call) blocked by PreToolUse hook",
            r"(?:exec_command failed|execution error)(?s:.{0,20000}?)Rejected\(\\?\"(?:rejected by user|`)",
            r"`.{1,2000}?` rejected: ",
            r"This action was rejected due to unacceptable risk",
            # Gemini CLI
            r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)",
            r"Tool execution (?:for .{1,100} )?(?:denied by policy|blocked: |requires user confirmation)",
            # OpenCode and Copilot CLI
            r"(?:Error: )?The user (?:rejected (?:permission to use )?this|has specified a rule which)",
            r"Permission denied and could not request permission from user",
            r"Denied by preToolUse hook",
            # LangChain, the OpenAI Agents SDK and pydantic-ai
            r"User rejected the tool call for ",
            r"Tool execution was not approved\.",
            r"The tool call was denied\.",
        )
    )
)
_TYPED = re.compile(
    r"(?:To tell you how to proceed, the user said:|provided the following reason for the rejection:"
    r"|with the following feedback:|User feedback:)\s*(.*)",
    re.DOTALL,
)
_NOTE_TO_THE_MODEL = "\n\nNote: The user's next message may contain"


def is_refusal(result: str) -> bool:
    return bool(_REFUSAL.match(result))


def typed_with(refusal: str) -> str:
    """What the person wrote when they refused. A hook's or a rule's reason is no person's words."""
    found = _TYPED.search(refusal) if refusal.removeprefix("Error: ").startswith("The user ") else None
    return found[1].partition(_NOTE_TO_THE_MODEL)[0].strip() if found else ""
