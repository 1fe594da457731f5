"""What a new Azure sandbox is made from, and what it is denied."""
import pytest

from support.service import faults


def source(service):
    return service.seen("create")[-1].json["sourcesRef"]["diskImage"]


def test_a_group_s_own_image_works_by_id_and_by_name(world, service):
    service.images.add("ours", "Failed")
    own = service.images.add("ours")
    service.images.add("ubuntu")
    for number, (image, meant) in enumerate([(own, {"id": own}), ("ours", {"id": own}),
                                             ("ubuntu", {"name": "ubuntu", "isPublic": True})]):
        world.easel("new", f"box{number}", "--image", image)
        assert source(service) == meant
    service.inject("image_list", faults.error(403, "Forbidden"))
    world.easel("new", "unlisted", "--image", "node-24")


@pytest.mark.parametrize("dialect, has_first_route", [("old", True), ("old", False), ("new", True)])
def test_a_reference_is_imported_once(world, service, dialect, has_first_route):
    service.configure(dialect=dialect)
    if not has_first_route:
        service.inject("image_import", faults.reply(405))
    reference = "registry.test/" + "long/" * 12 + "tools:1"
    assert "importing" in world.easel("new", "one", "--image", reference).stderr
    assert "earlier import" in world.easel("new", "two", "--image", reference).stderr
    [image] = service.images.values()
    assert source(service) == {"id": image["id"]} and len(image["labels"]["name"]) <= 63


def test_an_import_that_fails_makes_nothing(world, service):
    service.inject("image_import", faults.cut(after_effect=True))
    assert "manifest unknown" in world.easel("new", "box", "--image", "missing:1", status=1).stderr
    assert service.count("create") == 0 and len(service.images) == 1


def test_the_group_s_identity_is_withheld_unless_it_is_asked_for(world, service):
    def withheld():
        settings = service.seen("create")[-1].json.get("identitySettings", [])
        return [each["identity"] for each in settings if each["lifecycle"] == "None"]

    service.configure(identities="/subscriptions/a/identities/b")
    assert world.easel("new", "one").stderr == ""
    assert withheld() == ["/subscriptions/a/identities/b", "system"]
    world.easel("new", "two", "--identity")
    assert withheld() == []
    said = world.easel("doctor", status=None).stdout
    assert "warn  work:" in said and "managed identity" in said and "1 listed sandbox does" in said
    service.inject("create", faults.error(400, "Invalid", "The group has no such identity."))
    assert "would not withhold" in world.easel("new", "three").stderr
    assert withheld() == ["/subscriptions/a/identities/b"]
