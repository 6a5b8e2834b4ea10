"""Responses in providers' shapes, from their docs and from public reports. None was seen live."""

from tests.llm.scripted import Raw

SOON = {"Retry-After-Ms": 1}


def completion(content, finish="stop", usage=None, deltas=None, **more):
    """One completion, whole or streamed."""
    more["usage"] = usage or {"prompt_tokens": 10, "completion_tokens": 5}
    choice = {"index": 0, "message": {"role": "assistant", "content": content}}
    events = [{"choices": [{"delta": delta}]} for delta in deltas or [{"content": content}]]
    return Raw(
        {"choices": [choice | {"finish_reason": finish}], **more},
        events=[*events, {"choices": [{"delta": {}, "finish_reason": finish}], **more}],
    )


# openrouter.ai/docs/api/reference/errors-and-debugging
def openrouter_error(code, message, status=None, **metadata):
    error = {"code": code, "message": message} | ({"metadata": metadata} if metadata else {})
    return Raw({"error": error}, status or code, SOON)


def openrouter_flagged(status=403):
    return openrouter_error(
        403, "Your input was flagged", status, reasons=["self-harm", "violence"],
        flagged_input="my private words", provider_name="OpenAI", model_slug="openai/gpt",
    )  # fmt: skip


def openrouter_broken_off(text, code=502):
    error = {"code": code, "message": "Provider disconnected"}
    choice = {"delta": {"content": ""}, "finish_reason": "error"}
    return Raw(
        {"choices": [{"message": {"content": text}, "finish_reason": "error", "error": error}]},
        headers=SOON,
        events=[{"choices": [{"delta": {"content": text}}]}, {"error": error, "choices": [choice]}],
    )


# GitHub: Vali-98/ChatterUI 227, and openevolve 105
def gemini_error(message, code=400):
    return Raw([{"error": {"code": code, "message": message, "status": "INVALID_ARGUMENT"}}], code)


def gemini(request, text):
    if "seed" in request.body:
        return gemini_error(
            'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
        )
    if "'enum': [1" in str(request.body.get("response_format")):
        return gemini_error("Invalid value at 'properties[0].value.enum[0]' (TYPE_STRING), 1")
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 515}
    return completion(text, usage=usage)


GEMINI_FILTERED = completion(None, "content_filter: PROHIBITED_CONTENT")


def openai_error(status, code, message, headers=SOON):
    return Raw({"error": {"message": message, "type": code, "code": code}}, status, headers)


def openai_reasoning(request, text):
    if "max_tokens" not in request.body:
        return completion(text)
    message = (
        "Unsupported parameter: 'max_tokens' is not supported with this model. "
        "Use 'max_completion_tokens' instead."
    )
    return openai_error(400, "unsupported_parameter", message)


OPENAI_NO_QUOTA = openai_error(429, "insufficient_quota", "You exceeded your current quota.")


# GitHub: vercel/ai 8012, and editor-code-assistant/eca 231
def mistral(request, text):
    if unknown := {"seed", "stream_options"} & set(request.body):
        detail = [{"type": "extra_forbidden", "loc": ["body", name]} for name in unknown]
        return Raw({"object": "error", "message": {"detail": detail}, "code": None}, 422)
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Let me see."}]}
    deltas = [{"content": [thinking]}, {"content": text[:2]}, {"content": text[2:]}]
    return completion([thinking, {"type": "text", "text": text}], deltas=deltas)


# GitHub: ollama/ollama 17889 and 17427
def ollama(text, read):
    usage = {"prompt_tokens": read, "completion_tokens": 5, "total_tokens": read + 5}
    return completion(text, usage=usage, system_fingerprint="fp_ollama")


# GitHub: llm-exe/llm-exe 662, and vercel/ai 7913
def deepseek(request, text):
    kind = request.body.get("response_format", {}).get("type")
    if kind == "json_schema":
        return bad_request("This response_format type is unavailable now")
    if kind == "json_object" and "json" not in str(request.messages).lower():
        return bad_request("Prompt must contain the word 'json' to use 'response_format'")
    return completion(text)


def bad_request(message):
    return openai_error(400, "invalid_request_error", message)


DEEPSEEK_MODERATED = bad_request("Content Exists Risk")


def groq_unusable_json(written):
    error = {"message": "Failed to generate JSON.", "code": "json_validate_failed"}
    return Raw({"error": error | {"failed_generation": written}}, 400)


# vllm/renderers/params.py, and GitHub: zeeyado/koassistant.koplugin 106
LIMIT_TOO_LARGE = [
    bad_request("The maximum context length is 2048. However, you requested 4096 output tokens."),
    bad_request("max_tokens=4096 cannot be greater than max_model_len=2048."),
    openai_error(
        413,
        "rate_limit_exceeded",
        "Request too large for model `m` on tokens per minute (TPM): Limit 2048, Requested 4110",
    ),
]
