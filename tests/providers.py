"""Each provider's wire format, for its real client to meet on loopback. The replies are model-written."""

import json
import os
import socket
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest
from standins import Response, completion, openai_server

KEY = "made-up-secret-123"
_SETTINGS = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "GCE_", "OLLAMA_", "AZURE_", "AWS_")


@dataclass(frozen=True)
class Provider:
    spec: str
    package: tuple[str, str]
    variables: dict[str, str]
    """`{url}` stands for the server."""
    reply: Any
    """From the text, and whether it was cut off."""
    error: Any
    """From the status and the message."""
    schema_in: Any


def _openai(text, cut=False):
    return completion(text, finish_reason="length" if cut else "stop")


def _openai_error(status, message):
    return Response(status, {"error": {"message": message}})


def _openai_schema(body):
    return body.get("response_format", {}).get("json_schema", {}).get("schema")


def _anthropic(text, cut=False):
    content = [{"type": "thinking", "thinking": "Hmm.", "signature": "s"}, {"type": "text", "text": text}]
    ending = {
        "stop_reason": "max_tokens" if cut else "end_turn",
        "usage": {"input_tokens": 10, "output_tokens": 5},
    }
    return Response(
        200, {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": content} | ending
    )


def _gemini(text, cut=False):
    content = {"role": "model", "parts": [{"text": text}]}
    usage = {
        "promptTokenCount": 10,
        "candidatesTokenCount": 2,
        "thoughtsTokenCount": 3,
        "totalTokenCount": 15,
    }
    candidate = {"content": content, "finishReason": "MAX_TOKENS" if cut else "STOP"}
    return Response(200, {"candidates": [candidate], "usageMetadata": usage})


def ollama_reply(text, cut=False, read=10):
    ending = {
        "done": True,
        "done_reason": "length" if cut else "stop",
        "prompt_eval_count": read,
        "eval_count": 5,
    }
    return Response(
        200, json.dumps({"model": "m", "message": {"role": "assistant", "content": text}} | ending)
    )


def _bedrock(text, cut=False):
    return Response(
        200,
        {
            "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
            "stopReason": "max_tokens" if cut else "end_turn",
            "usage": {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15},
            "metrics": {"latencyMs": 1},
        },
    )


def _bedrock_error(status, message):
    kinds = {400: "Validation", 401: "AccessDenied", 404: "ResourceNotFound", 429: "Throttling"}
    kind = f"{kinds.get(status, 'ServiceUnavailable')}Exception"
    return Response(status, {"message": message}, {"x-amzn-ErrorType": kind})


PROVIDERS = {
    "openai": Provider(
        "openai:m",
        ("langchain_openai", "1"),
        {"OPENAI_BASE_URL": "{url}/v1", "OPENAI_API_KEY": KEY},
        _openai,
        _openai_error,
        _openai_schema,
    ),
    "azure": Provider(
        "azure_openai:m",
        ("langchain_openai", "1"),
        {"AZURE_OPENAI_ENDPOINT": "{url}", "AZURE_OPENAI_API_KEY": KEY, "OPENAI_API_VERSION": "2024-10-21"},
        _openai,
        _openai_error,
        _openai_schema,
    ),
    "anthropic": Provider(
        "anthropic:claude-sonnet-5-5",
        ("langchain_anthropic", "1.9"),
        {"ANTHROPIC_BASE_URL": "{url}", "ANTHROPIC_API_KEY": KEY},
        _anthropic,
        lambda status, message: Response(
            status, {"type": "error", "error": {"type": "e", "message": message}}
        ),
        lambda body: body.get("output_config", {}).get("format", {}).get("schema"),
    ),
    "gemini": Provider(
        "google_genai:gemini-2.5-flash",
        ("langchain_google_genai", "4.6"),
        {"GOOGLE_GEMINI_BASE_URL": "{url}", "GOOGLE_API_KEY": KEY, "GOOGLE_GENAI_USE_VERTEXAI": "false"},
        _gemini,
        lambda status, message: Response(
            status, {"error": {"code": status, "message": message, "status": "X"}}
        ),
        lambda body: body.get("generationConfig", {}).get("responseJsonSchema"),
    ),
    "ollama": Provider(
        "ollama:m:7b",
        ("langchain_ollama", "1.2"),
        {"OLLAMA_HOST": "{url}", "OLLAMA_API_KEY": KEY},
        ollama_reply,
        lambda status, message: Response(status, {"error": message}),
        lambda body: body.get("format"),
    ),
    "bedrock": Provider(
        "bedrock_converse:anthropic.claude-3-5-haiku-20241022-v1:0",
        ("langchain_aws", "1.10"),
        {
            "AWS_ENDPOINT_URL": "{url}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": KEY,
        },
        _bedrock,
        _bedrock_error,
        lambda body: body.get("toolConfig", {}).get("tools", [{}])[0].get("toolSpec", {}).get("inputSchema"),
    ),
}


def point_at(patch, provider, port):
    """Sends the provider's client to this loopback port, and lets no client connect anywhere else."""
    from importlib.metadata import version

    package, least = provider.package
    pytest.importorskip(package)
    if [*map(int, version(package).split(".")[:2])] < [*map(int, least.split("."))]:
        pytest.skip(f"It needs {package} {least} or later.")
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        patch.delenv(name)
    own = {"GCE_METADATA_HOST": f"127.0.0.1:{port}", "AWS_EC2_METADATA_DISABLED": "true"}
    for name, value in (provider.variables | own).items():
        patch.setenv(name, value.format(url=f"http://127.0.0.1:{port}"))
    resolve = socket.getaddrinfo

    def only_ours(host, asked, *rest, **named):
        assert (host, int(asked)) == ("127.0.0.1", port), f"A client went for {host}:{asked}."
        return resolve(host, asked, *rest, **named)

    patch.setattr(socket, "getaddrinfo", only_ours)


@contextmanager
def hosting(provider, reply):
    """`reply(body)` gives a `Response`."""
    with openai_server(reply) as server, pytest.MonkeyPatch.context() as patch:
        point_at(patch, provider, int(server.url.removesuffix("/v1").rpartition(":")[2]))
        yield server
