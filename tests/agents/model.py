"""A mock model on the sandbox's loopback, with the streaming APIs of Anthropic, OpenAI and Google.

To a prompt with RUNIT in it, it says a few words, thinks in silence, and asks for a shell command.
Otherwise each request takes one action from the list in /tmp/model-plan, for the agent's own tools:
["run", LINE], ["read", PATH] or ["edit", PATH, OLD LINE, NEW LINE].
It makes the file /tmp/model-saw-image when a request holds an image.
"""
import json
import re
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8099
SILENCE = 4
COMMAND = "python3 -c 'print(42)' > /workspace/made.txt"
PLAN = Path("/tmp/model-plan")
IMAGE = re.compile(rb'"type":\s*"(input_)?image"|"inlineData"')


def fresh(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def take_action():
    actions = json.loads(PLAN.read_text()) if PLAN.exists() else []
    PLAN.write_text(json.dumps(actions[1:]))
    return actions[0] if actions else None


class Turn:
    """What to say, and which action to ask for afterwards."""

    def __init__(self, prompt, has_result, is_aside):
        self.is_slow = "RUNIT" in prompt and not has_result and not is_aside
        self.action = ["run", COMMAND] if self.is_slow else None if is_aside else take_action()
        self.text = "ANSWERED"
        if is_aside:
            self.text = '{"title":"Mock task"}'
        elif self.action:
            self.text = "I will use a tool."

    def think(self):
        time.sleep(SILENCE if self.is_slow else 0.5)


def tool_call(action, tools, keys=("file_path", "old_string", "new_string")):
    """`tools` names those that run, read and edit, and `keys` the arguments of the last."""
    kind, *values = action
    name = tools[["run", "read", "edit"].index(kind)]
    if kind == "run":
        return name, {"command": values[0], "description": "Make a file"}
    return name, dict(zip(keys, values))


def shell_line(action):
    """Codex does everything in a shell."""
    match action:
        case ["read", path]:
            return f"cat {path}"
        case ["edit", path, old, new]:
            return (f"apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: {path}\n@@\n"
                    f"-{old}\n+{new}\n*** End Patch\nEOF")
    return action[1]


def anthropic_events(request):
    content = [each for each in request["messages"] if each["role"] == "user"][-1]["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    tools = [tool.get("name") for tool in request.get("tools", [])]
    turn = Turn(" ".join(block.get("text", "") for block in blocks),
                any(block["type"] == "tool_result" for block in blocks), not tools)

    def block(index, start, delta):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    yield {"type": "message_start", "message": anthropic_message(request)}
    yield from block(0, {"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text})
    turn.think()
    if turn.action:
        name, arguments = (
            tool_call(turn.action, ["Bash", "Read", "Edit"]) if "Bash" in tools else
            tool_call(turn.action, ["bash", "read", "edit"],
                      ["filePath", "oldString", "newString"]))
        yield from block(1, {"type": "tool_use", "id": fresh("toolu"), "name": name, "input": {}},
                         {"type": "input_json_delta", "partial_json": json.dumps(arguments)})
    yield {"type": "message_delta", "usage": {"output_tokens": 1},
           "delta": {"stop_reason": "tool_use" if turn.action else "end_turn"}}
    yield {"type": "message_stop"}


def anthropic_message(request, **more):
    return {"id": fresh("msg"), "type": "message", "role": "assistant", "content": [],
            "model": request["model"], "usage": {"input_tokens": 1, "output_tokens": 1}, **more}


def openai_events(request):
    items = request["input"]
    parts = [item for item in items if item.get("role") == "user"][-1]["content"]
    turn = Turn(" ".join(part.get("text", "") for part in parts),
                items[-1].get("type", "").endswith("call_output"),
                bool((request.get("text") or {}).get("format")))
    response = {"id": fresh("resp")}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "output_index": 0, "item": {
        "type": "message", "id": fresh("msg"), "role": "assistant",
        "content": [{"type": "output_text", "text": turn.text}]}}
    turn.think()
    if turn.action:
        arguments = {"cmd": shell_line(turn.action), "sandbox_permissions": "require_escalated",
                     "justification": "May I make a file?"}
        yield {"type": "response.output_item.done", "output_index": 1, "item": {
            "type": "function_call", "call_id": fresh("call"), "name": "exec_command",
            "arguments": json.dumps(arguments)}}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def google_answer(part, **more):
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}


def google_events(request):
    parts = request["contents"][-1]["parts"]
    turn = Turn(parts[-1].get("text", ""), any("functionResponse" in part for part in parts),
                not request.get("tools"))
    yield google_answer({"text": turn.text})
    turn.think()
    part: dict[str, object] = {"text": " "}
    if turn.action:
        name, arguments = tool_call(turn.action, ["run_shell_command", "read_file", "replace"])
        arguments |= {"instruction": "Change a line"} if name == "replace" else {}
        part = {"functionCall": {"name": name, "args": arguments}}
    yield google_answer(part, finishReason="STOP")


# Gemini first asks a model which model to use, and afterwards who speaks next.
GOOGLE_ASIDE = json.dumps({"reasoning": "-", "complexity_reasoning": "-", "complexity_score": 1,
                           "model_choice": "flash", "next_speaker": "user"})


class Handler(BaseHTTPRequestHandler):
    def begin(self, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def answer(self, value):
        self.begin("application/json")
        self.wfile.write(json.dumps(value).encode())

    def stream(self, events):
        self.begin("text/event-stream")
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def do_HEAD(self):
        self.begin("text/plain")

    def do_GET(self):
        self.answer({"data": [], "models": []})

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = json.loads(body or "{}")
        if IMAGE.search(body):
            Path("/tmp/model-saw-image").touch()
        if re.search("count_?tokens", self.path, re.IGNORECASE):
            self.answer({"input_tokens": 1, "totalTokens": 1})
        elif "/messages" in self.path and request.get("stream"):
            self.stream(anthropic_events(request))
        elif "/messages" in self.path:
            self.answer(anthropic_message(request, stop_reason="end_turn",
                                          content=[{"type": "text", "text": "ok"}]))
        elif "/responses" in self.path:
            self.stream(openai_events(request))
        elif "streamGenerateContent" in self.path:
            self.stream(google_events(request))
        else:
            self.answer(google_answer({"text": GOOGLE_ASIDE}, finishReason="STOP"))


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
