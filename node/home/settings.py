"""A node's settings. A flag beats the environment, which beats config.toml, which beats the last start."""

import json
import os
import re
import sys
import tomllib
import zlib
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from ..errors import FedkeError
from .paths import Home, write_json
from .projects import network_name

DEFAULT_PORT = 7341


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    listen: list[str] = Field([f"/ip4/0.0.0.0/tcp/{DEFAULT_PORT}"], description="Where peers connect.")
    announce: list[str] = Field([], description="Addresses to give peers first, such as a DNS name.")
    model: str | None = Field(
        None, description="The embedding model to found with, or a folder that holds it."
    )
    llm: str | None = Field(None, description="The litellm model that distils, merges and adapts.")
    llm_api_base: str | None = Field(None, description="Where that model is served, for a local server.")
    llm_max_tokens: int | None = Field(None, ge=1, description="Room for its reply, thinking included.")
    own_model: bool | None = Field(
        None, description="Have each agent's own model write its lessons. On in a new home."
    )
    daily_tokens: int = Field(
        200_000, ge=0, description="The most that agents' own models spend on that a day."
    )
    conversation_tokens: int = Field(
        4000, ge=0, description="The most guidance that one conversation gets, until it is compacted."
    )
    stops: bool = Field(True, description="Let a person's rule stop a call that it forbids.")
    share_api: str | None = Field(None, pattern=r"^.+:\d{1,5}$", description="HOST:PORT for access keys.")
    api_port: int = Field(0, ge=0, le=65535, description="The loopback port of the HTTP API; 0 picks one.")
    review: bool | None = Field(
        None, description="Hold units for approval. On by default in an open network."
    )
    holdout: float = Field(
        0, ge=0, le=1, description="The share of tasks that get no guidance, as a baseline."
    )
    foresight_megabytes: int = Field(512, ge=1, description="The most that one environment's memory takes.")
    sync_interval: float = Field(5, ge=0.05, description="Seconds between comparisons with each peer.")

    @field_validator("listen", "announce", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("listen", "announce")
    @classmethod
    def _spell_out(cls, addresses: list[str], field: ValidationInfo) -> list[str]:
        if field.field_name == "listen":
            addresses = [f"0.0.0.0:{address}" if address.isdigit() else address for address in addresses]
        return [_multiaddr(address) for address in addresses]

    @field_validator("share_api")
    @classmethod
    def _has_a_port(cls, address: str | None) -> str | None:
        if address and int(address.rpartition(":")[2]) > 65_535:
            raise ValueError("a port is at most 65535")
        return address

    @field_validator("llm", "llm_api_base", "share_api", mode="before")
    @classmethod
    def _switch_off(cls, value: Any) -> Any:
        return None if value == "none" else value


def _multiaddr(address: str) -> str:
    """HOST:PORT as a multiaddr. Anything else is left for the transport to accept or refuse."""
    if not (found := re.fullmatch(r"(?:(?P<ip4>[\d.]+)|\[(?P<ip6>.+)\]|(?P<dns>[\w.-]+)):(\d+)", address)):
        return address
    [(scheme, host)] = [(scheme, host) for scheme, host in found.groupdict().items() if host]
    return f"/{scheme}/{host}/tcp/{found[4]}"


def load_config(home: Home, flags: Mapping[str, Any]) -> Config:
    environment = {name: value for name in Config.model_fields if (value := os.environ.get(_variable(name)))}
    sources = {
        "the defaults": _own_port(home),
        "the last start": _last_start(home).get("flags", {}),
        str(home.config): _read_file(home),
        "the environment": environment,
        "the command line": flags,
    }
    try:
        return Config.model_validate(
            {name: value for source in sources.values() for name, value in source.items()}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        origin = [origin for origin, source in sources.items() if name in source][-1]
        unknown = f"No such setting. These exist: {', '.join(Config.model_fields)}"
        cause = unknown if problem["type"] == "extra_forbidden" else problem["msg"]
        raise FedkeError(f"Fix the setting `{name}` in {origin}. {cause}.") from error


def remember_start(home: Home, flags: Mapping[str, Any], bound: Mapping[str, str]) -> None:
    """So that a plain `fedke start` resumes, and never turns a loopback node into a public one."""
    kept = {"flags": {**_last_start(home).get("flags", {}), **flags}, "bound": bound}
    # A hook that starts the node again, as after a reboot, has neither our Python nor our variables.
    names = (*map(_variable, Config.model_fields), "FEDKE_CACHE", "HF_HOME")
    environment = {name: os.environ[name] for name in names if name in os.environ}
    write_json(home.last_start, kept | {"python": sys.executable, "environment": environment})


def last_bound(home: Home) -> Mapping[str, str]:
    """For each listen address with port 0, the address that it got. Peers and tickets still hold that."""
    bound: Mapping[str, str] = _last_start(home).get("bound", {})
    return bound


def _own_port(home: Home) -> dict[str, Any]:
    """Named networks run side by side, so each has a fixed port of its own."""
    name = network_name(home)
    return (
        {"listen": [f"/ip4/0.0.0.0/tcp/{DEFAULT_PORT + 1 + zlib.crc32(name.encode()) % 600}"]} if name else {}
    )


def _variable(name: str) -> str:
    return f"FEDKE_{name.upper()}"


def _last_start(home: Home) -> dict[str, Any]:
    try:
        return dict(json.loads(home.last_start.read_bytes())) if home.last_start.exists() else {}
    except (ValueError, TypeError) as error:
        raise FedkeError(f"{home.last_start} is damaged. Delete it, and give your flags again.") from error


def _read_file(home: Home) -> dict[str, Any]:
    try:
        return tomllib.loads(home.config.read_text("utf-8-sig")) if home.config.exists() else {}
    except ValueError as error:
        raise FedkeError(f"{home.config} is not valid TOML: {error}") from error
