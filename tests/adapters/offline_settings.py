"""Environment variables that keep the frameworks off the network and away from their user's settings."""


def offline_settings(folder):
    return {
        "HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        "OPENAI_API_KEY": "scripted",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "DO_NOT_TRACK": "1",
        "ANONYMIZED_TELEMETRY": "false",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
        "OTEL_SDK_DISABLED": "true",
        "MSWEA_SILENT_STARTUP": "1",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",
        "OPENHANDS_SUPPRESS_BANNER": "1",
    }
