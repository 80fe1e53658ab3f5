"""The shapes of the API's requests and answers, for its OpenAPI description."""

from pydantic import BaseModel, ConfigDict, Field

MAX_DRAWN_CHARACTERS = 10_000


class Input(BaseModel):
    """Give one of `words`, `sentence` and `text`. Other fields come back as they are."""

    model_config = ConfigDict(extra="allow")

    words: list[str] | None = Field(None, description="one sentence's words, never split again")
    sentence: str | None = Field(None, description="one sentence, to split into words")
    text: str | None = Field(None, description="running text, to split into sentences")


class Edge(BaseModel):
    head: int = Field(description="words count from 1, and 0 is ROOT")
    dependent: int
    label: str
    probability: float


class Parse(BaseModel):
    model_config = ConfigDict(extra="allow")

    words: list[str]
    edges: list[Edge]
    offsets: list[tuple[int, int]] | None = Field(None, description="in the text, in characters")
    upos: list[str] | None = None


class TextParse(BaseModel):
    model_config = ConfigDict(extra="allow")

    sentences: list[Parse]


class ToDraw(BaseModel):
    text: str = Field(max_length=MAX_DRAWN_CHARACTERS)


class Picture(BaseModel):
    svg: str
    changed: int = Field(description="edges that the last iteration did not have, or this one lost")


class Drawings(BaseModel):
    sentences: list[list[Picture]] = Field(description="a picture for each iteration, from 0")
    downloads: dict[str, str] = Field(description="the result, by file name")


class Refusal(BaseModel):
    detail: str
