"""A hold that comes after the release has ended, or while the question waits."""

from tests.harness.objects import claim, config_map, helm_marks, pod, pod_spec


def test_a_finalizer_that_comes_to_protect_something_during_the_question_fails_the_run(stage):
    stage.add(claim("disk", finalizers=["storage.test/protection"]))
    stage.delete("PersistentVolumeClaim/disk")
    answers = [lambda: stage.add(pod("writer", pod=pod_spec(claims=["disk"])))]
    ran = stage.run("--remove-finalizer", "storage.test/protection", answers=answers, status=1)
    assert not ran.writes and ran.err.count("Pod/writer uses it") == 1


def test_what_is_held_of_an_ended_release_neither_stops_its_uninstall_nor_goes_after_the_history(stage):
    stage.install("shop", [config_map("settings")])
    stage.uninstall("shop")
    stage.add(config_map("settings", **helm_marks("shop", "apps")), by="helm")
    ran = stage.run("shop", "--uninstall", "--yes")
    assert ran.gone == {"Secret/sh.helm.release.v1.shop.v1"} and "ConfigMap/settings" in ran.out
