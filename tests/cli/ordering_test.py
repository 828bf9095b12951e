"""Replays real captures of tests/gpu/programs/{ordering,copy_kinds}.cu, and compares with their real reruns."""

import json

from harness import ROOT, CommandTest

FIXTURES = ROOT / "tests/fixtures/ordering"
RERUNS = json.loads((FIXTURES / "reruns.json").read_text())
ROUNDS, ROUND_TRIP_BYTES = 10, 32 << 20


class Captures(CommandTest):
    LABELS = ("slow",)

    def test_each_way_to_order_and_to_copy_predicts_its_rerun(self):
        for name, rerun in RERUNS.items():
            with self.subTest(name):
                trace = FIXTURES / f"{name}.lct"
                answer = self.answer("predict", trace, "--quick", "--copy-repeats", str(rerun["copy_repeats"]))
                self.assert_close(answer["predicted_ns"], rerun["measured_ns"], 0.08)
                self.assertGreater(abs(answer["baseline_ns"] / rerun["measured_ns"] - 1), 0.16)
                self.assertFalse({"order_inferred", "unresolved_waits"}.intersection(answer["warnings"]))

    def test_repeats_count_once(self):
        for name in ("strided_2d", "batches", "cloned_graph"):
            summary = self.answer("analyze", FIXTURES / f"{name}.lct")
            self.assertEqual([summary["h2d_bytes"], summary["d2h_bytes"]], 2 * [ROUNDS * ROUND_TRIP_BYTES], name)

    def test_a_batch_counts_as_its_copies(self):
        self.assertEqual(self.answer("analyze", FIXTURES / "batches.lct")["copies"], ROUNDS * 2 * 64)

    def test_a_managed_pool_shows_its_migrations(self):
        self.assertEqual(self.answer("analyze", FIXTURES / "managed_pool.lct")["h2d_bytes"], ROUNDS * ROUND_TRIP_BYTES)


class HiddenOrder(CommandTest):
    def test_traces_that_do_not_show_a_wait_gain_from_a_faster_link(self):
        """Each uploads for 100 ms and then computes for 20 ms, so four times the bandwidth gives 25 + 20."""
        for name in ("order_by_value.lct", "ipc_event.lct", "host_to_host.json"):
            with self.subTest(name):
                trace = FIXTURES / "made_up" / name
                self.assert_close(self.answer("predict", trace, "--bandwidth-scale", "4")["predicted_ns"], 45e6, 0.02)
                self.assertEqual(self.answer("analyze", trace)["verdict"]["bound_by"], "link")
