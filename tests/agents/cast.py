"""The agents: where npm puts each, how it is pointed at the mock, and what its screen shows."""
import json
from dataclasses import dataclass, field

from .model import PORT

MODEL = f"http://127.0.0.1:{PORT}"
KEY = "0" * 20
INSIDE = "/opt/agents"


@dataclass
class Agent:
    package: str
    folder: str  # Under node_modules: what is copied to INSIDE/NAME.
    command: list[str]
    variables: dict[str, str]
    ready: str
    question: str
    files: dict[str, str] = field(default_factory=dict)  # The answers to its first-run questions.
    takes_images: bool = False


AGENTS = {
    "claude": Agent(
        "@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-x64",
        [f"{INSIDE}/claude/claude", "--permission-mode", "default"],
        {"ANTHROPIC_BASE_URL": MODEL, "ANTHROPIC_API_KEY": f"dummy-{KEY}"},
        ready="❯", question="Do you want to proceed", takes_images=True,
        files={".claude.json": json.dumps({
            "hasCompletedOnboarding": True, "hasResetAutoModeOptInForDefaultOffer": True,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {"/workspace": {"hasTrustDialogAccepted": True}}})}),
    "codex": Agent(
        "@openai/codex", "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl",
        [f"{INSIDE}/codex/bin/codex"], {"MOCK_KEY": "dummy"},
        ready="›", question="Would you like to run", takes_images=True,
        files={".codex/config.toml": f"""
            model_provider = "mock"
            projects."/workspace".trust_level = "trusted"
            tui.screen_reader_detection_done = true
            [model_providers.mock]
            name = "mock"
            base_url = "{MODEL}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
            """}),
    "gemini": Agent(
        "@google/gemini-cli", "@google/gemini-cli", ["node", f"{INSIDE}/gemini/bundle/gemini.js"],
        {"GOOGLE_GEMINI_BASE_URL": MODEL, "GEMINI_API_KEY": "dummy"},
        ready="Type your message", question="Allow execution",
        files={
            ".gemini/settings.json":
                json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}),
            ".gemini/trustedFolders.json": json.dumps({"/workspace": "TRUST_FOLDER"})}),
    "opencode": Agent(
        "opencode-ai", "opencode-linux-x64/bin", [f"{INSIDE}/opencode/opencode"],
        {"ANTHROPIC_API_KEY": "dummy", "OPENCODE_CONFIG_CONTENT": json.dumps({
            "provider": {"anthropic": {"options": {"baseURL": f"{MODEL}/v1"}}},
            "permission": {"bash": "ask"}})},
        ready="Ask anything", question="Permission required"),
}
