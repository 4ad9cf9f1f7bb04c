"""The bodies of the service's requests and answers, from which its OpenAPI document is made."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import HTTPException, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema
from starlette.types import Message

from inkproof.calibration.decision import RATES
from inkproof.serving.rows import file_from
from inkproof.verifier.accounts import MAX_SIGNATORIES, Requirement
from inkproof.verifier.references import MAX_REFERENCES
from inkproof.verifier.verdict import Verdict

MAX_ROWS = 1000
ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.@:+-]{0,127}$"
_BASE64 = {"type": "string", "contentEncoding": "base64"}
_BINARY = {"type": "string", "format": "binary"}

File = Annotated[bytes, BeforeValidator(lambda cell: file_from(cell, "a file")), WithJsonSchema(_BASE64)]
_LISTED = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Rate = Annotated[float, Field(ge=RATES[0], le=RATES[-1])]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    box: str | None = Field(None, description="Where to look: LEFT,TOP,WIDTH,HEIGHT, in pixels or fractions.")
    page: int | None = Field(None, ge=1, description="The page of a PDF or TIFF file.")


class VerifyRequest(_Body):
    """A query with one of `reference`, `signatory` and `enrolment`. `box` and `page` apply to the query."""

    query: File
    reference: Annotated[list[File], _LISTED] = Field(
        [], max_length=MAX_REFERENCES, description="One person's images or enrolment files."
    )
    signatory: Annotated[list[File], _LISTED] = Field(
        [], max_length=MAX_SIGNATORIES, description="One file for each person of an account."
    )
    enrolment: Annotated[list[Annotated[str, Field(pattern=ID_PATTERN)]], _LISTED] = Field(
        [],
        max_length=MAX_SIGNATORIES,
        description="The id of a stored enrolment, or one for each person of an account.",
    )
    require: Requirement = Field("any", description="Whether any one signatory, or all, must have signed.")
    max_far: Rate | None = None
    max_frr: Rate | None = None
    id: str | None = Field(None, max_length=256, description="Your own id for this case. It comes back.")


class EnrolRequest(_Body):
    """One person's images or enrolment files. `box` and `page` apply to each image."""

    reference: Annotated[list[File], _LISTED] = Field(min_length=1, max_length=MAX_REFERENCES)


class Invocation(BaseModel):
    """The form that `mlflow models serve` calls `dataframe_records`."""

    model_config = ConfigDict(extra="forbid")

    dataframe_records: list[dict[str, Any]] = Field(max_length=MAX_ROWS)
    params: dict[Literal["max_far", "max_frr"], Rate] = {}


class Predictions(BaseModel):
    """A verdict or an error for each row of an invocation."""

    predictions: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class VerifyResponse(Verdict):
    """A verdict, with the caller's own id."""

    id: str | None


class EnrolmentInfo(BaseModel):
    """The references of a stored enrolment. The images themselves never leave the service."""

    id: str
    references: list[str] = Field(description="An id for each, by which it can be removed.")
    disagreeing: list[str] = Field(description="Those that do not match the others, so that every verdict is review.")


class Health(BaseModel):
    """The identity of the model that is being served."""

    model: str


class Error(BaseModel):
    """A refusal. Its wording may change, and its code does not."""

    error: str
    code: str


def request_body(kind: type[BaseModel], as_form: bool = True) -> dict[str, Any]:
    """Describe a body for OpenAPI. The routes read their bodies themselves, so that an upload can be timed out."""
    schema = kind.model_json_schema()

    def for_form(field: dict[str, Any]) -> dict[str, Any]:
        field = field.get("anyOf", [{}])[0] | {key: field[key] for key in field.keys() - {"anyOf", "default"}}
        return (
            _BINARY
            if "contentEncoding" in field
            else field | ({"items": for_form(field["items"])} if "items" in field else {})
        )

    form = schema | {"properties": {name: for_form(field) for name, field in schema["properties"].items()}}
    content = {"application/json": {"schema": schema}} | ({"multipart/form-data": {"schema": form}} if as_form else {})
    return {"requestBody": {"required": True, "content": content}}


async def parsed[Kind: BaseModel](kind: type[Kind], request: Request, body: bytes) -> Kind:
    """Validate a body that is a multipart form, or else JSON."""
    if not re.match("multipart/form-data", request.headers.get("content-type", ""), re.IGNORECASE):
        return kind.model_validate_json(body)

    async def replay() -> Message:
        return {"type": "http.request", "body": body}

    fields: dict[str, list[str | bytes]] = {}
    async with Request(request.scope, replay).form(max_part_size=len(body)) as form:
        for name, value in form.multi_items():
            fields.setdefault(name, []).append(value if isinstance(value, str) else await value.read())
    if not fields:
        raise HTTPException(400, "the form is empty or damaged")
    return kind.model_validate({name: values[0] if len(values) == 1 else values for name, values in fields.items()})
