"""Derives a verb's validation, and its part of the OpenAPI description, from its signature."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError, create_model

from ..errors import FedkeError

# Any limit on length makes pydantic refuse half a surrogate pair, which no UTF-8 store can hold.
_STRICT = ConfigDict(extra="forbid", str_max_length=2**31)


class Endpoint:
    def __init__(self, verb: Callable[..., Any]) -> None:
        self.name = verb.__name__
        self.description = inspect.getdoc(verb) or ""
        hints = get_type_hints(verb, include_extras=True)
        fields: dict[str, Any] = {
            name: (hints[name], ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(verb).parameters.items()
        }
        self.request = create_model(f"{self.name.title()}Request", __config__=_STRICT, **fields)
        self.response = hints["return"]
        self._verb = verb

    def __call__(self, arguments: Any) -> Any:
        try:
            valid = self.request.model_validate(arguments)
        except ValidationError as error:
            problems = error.errors()
            field = problems[0]["loc"][:1]
            # A union reports once for each of its members.
            causes = dict.fromkeys(problem["msg"] for problem in problems[:4] if problem["loc"][:1] == field)
            where = f"`{str(field[0])[:40]}`" if field else "the request"
            raise FedkeError(f"Cannot {self.name}: {where} is wrong. {'; or: '.join(causes)}.") from error
        return self._verb(**dict(valid))


def openapi(endpoints: Iterable[Endpoint], version: str) -> dict[str, Any]:
    ordered = sorted(endpoints, key=lambda endpoint: endpoint.name)
    schemas, definitions = TypeAdapter.json_schemas(
        [
            ((e.name, part), "validation", TypeAdapter(getattr(e, part)))
            for e in ordered
            for part in ("request", "response")
        ],
        ref_template="#/components/schemas/{model}",
    )

    def content(schema: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schema}}}

    error = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
    return {
        "openapi": "3.1.0",
        "info": {"title": "fedke", "version": version},
        "security": [{"token": []}],
        "paths": {
            f"/v1/{e.name}": {
                "post": {
                    "operationId": e.name,
                    "description": e.description,
                    "requestBody": content(schemas[(e.name, "request"), "validation"]),
                    "responses": {
                        "200": {
                            "description": "Done.",
                            **content(schemas[(e.name, "response"), "validation"]),
                        },
                        "default": {"description": "What went wrong, and what to do.", **content(error)},
                    },
                }
            }
            for e in ordered
        },
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
