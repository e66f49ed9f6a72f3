"""A hold that comes after the release has ended, or while the question waits."""

from tests.harness.objects import claim, config_map, helm_marks, hook, pod, pod_spec


def test_a_finalizer_that_comes_to_protect_something_during_the_question_fails_the_run(stage):
    stage.add(claim("disk", finalizers=["storage.test/protection"]))
    stage.delete("PersistentVolumeClaim/disk")
    answers = [lambda: stage.add(pod("writer", pod=pod_spec(claims=["disk"])))]
    ran = stage.run("--remove-finalizer", "storage.test/protection", answers=answers, status=1)
    assert not ran.writes and ran.err.count("Pod/writer uses it") == 1


def test_the_history_stays_while_it_alone_shows_that_a_marked_object_came_later(stage):
    stage.install("shop", [config_map("settings")])
    stage.uninstall("shop")
    stage.add(config_map("settings", **helm_marks("shop", "apps")), by="helm")
    ran = stage.run("shop", "--uninstall", "--yes")
    assert not ran.gone and "only the history shows" in ran.out


def test_what_the_history_held_does_not_go_after_it_in_the_same_run(stage):
    stage.add(config_map("old", annotations=hook(), labels={"release": "shop"}), by="helm")
    stage.server.sleep(600)
    stage.install("shop", [config_map("settings")])
    stage.uninstall("shop")
    ran = stage.run("shop", "--include", "history", "--yes")
    assert ran.gone == {"Secret/sh.helm.release.v1.shop.v1"} and "ConfigMap/old" in ran.out
