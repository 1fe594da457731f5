"""A group's own disk images, and the catalogue."""

from __future__ import annotations

import uuid
from typing import Any

from .exchange import Answer, Request

CATALOGUE = ("ubuntu", "node-24")


class Images(dict[str, dict[str, Any]]):
    """By id. An import is ready at the second look, or has failed if its name has "missing"."""

    def add(self, name: str, state: str = "Ready", base: str = "") -> str:
        made = str(uuid.uuid4())
        self[made] = {"id": made, "labels": {"name": name}, "image": {"base": base},
                      "status": {"state": state}}
        return made

    def can_start(self, source: dict[str, Any]) -> bool:
        if "id" in source:
            return source["id"] in self and self[source["id"]]["status"]["state"] == "Ready"
        return source.get("isPublic") is True and source.get("name") in CATALOGUE

    def answer(self, request: Request) -> Answer:
        if request.verb == "image_list":
            images = list(self.values())
            return Answer.of({"value": images} if request.is_new_dialect else images)
        if request.verb == "image_import":
            body = request.json
            by_source = request.is_new_dialect or request.id == "v2"
            base = body["source"]["imageUrl"] if by_source else body["image"]["base"]
            return Answer.of(self[self.add(body["labels"]["name"], "Pending", base)])
        name = request.route.rpartition("/")[2]
        if request.id == "public" and name in CATALOGUE:
            return Answer.of({"name": name})
        if request.id not in self:
            return Answer.error(request, 404, "DiskImageNotFound", "There is no such image.")
        return Answer.of(self._advance(self[request.id]))

    def _advance(self, image: dict[str, Any]) -> dict[str, Any]:
        status = image["status"]
        if status["state"] == "Building" and "missing" in image["image"]["base"]:
            status.update(state="Failed", errorMessage="manifest unknown")
        status["state"] = {"Pending": "Building", "Building": "Ready"}.get(
            status["state"], status["state"])
        return image
