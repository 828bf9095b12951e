"""Jobs of several ranks. Times are in milliseconds, and the arithmetic leaves out the microseconds that calls take."""

import json

from harness import ROOT, SHARED, needs_shared
from jobs import A100, LARGE, Job, JobTest, undescribed


def training(size=4, steps=1):
    """Each step computes for 10 ms and sums 1 GiB in 8 ms."""
    job = Job(size)
    for _ in range(steps):
        job.compute(10_000)
        job.collective("allreduce", LARGE, 8000)
    job.sync()
    return job


def with_straggler():
    """Three steps, in each of which rank 1 computes for 13 ms and the others for 10."""
    job = Job(4)
    for _ in range(3):
        job.compute(10_000, [0, 2, 3])
        job.compute(13_000, [1])
        job.collective("allreduce", LARGE, 8000)
    job.sync()
    return job


def pipeline(stages, batches=1):
    """Each stage computes for 10 ms and sends 1 GiB on in 5 ms."""
    job = Job(stages)
    for stage in list(job.ranks) * batches:
        job.compute(10_000, [stage])
        if stage < stages - 1:
            job.send(stage, stage + 1, LARGE, 5000)
    job.sync()
    return job


class Matching(JobTest):
    LABELS = ("slow",)

    def test_a_kernel_is_split_into_waiting_and_moving(self):
        analysis = self.answer("analyze", self.saved(with_straggler()))
        self.assertEqual(analysis["ranks"], {"world_size": 4, "recorded": 4, "collectives": 3, "matched": 3})
        for gpu, waiting in zip(analysis["gpus"], (9, 0, 9, 9), strict=True):
            parts = gpu["breakdown"]["collectives_by_cause_ns"]
            self.assertAlmostEqual(parts.get("peer_wait", 0) / 1e6, waiting, delta=0.01)
            self.assertAlmostEqual(parts["peer"] / 1e6, 24, delta=0.01)
        self.assertEqual(analysis["warning_details"], {})

    def test_waiting_is_no_work(self):
        self.assert_ms(3 * (6.5 + 8), self.saved(with_straggler()), "--kernel-speed=2")

    def test_kernels_of_two_streams_still_take_turns_on_a_rank(self):
        job = Job(1)
        job.compute(10_000)
        job.upload(LARGE, 10_000, stream=9)
        job.compute(10_000, stream=9)
        job.collective("allreduce", 4, 10)
        job.sync()
        for event in job.events[0]:
            event["args"] |= {"grid": [4096, 1, 1], "block": [256, 1, 1]}
        trace = self.write("t.json", json.dumps(job.trace(0) | {"deviceProperties": [{"id": 0, "numSms": 108}]}))
        self.assert_ms(20, trace, "--bandwidth-scale=10")

    def test_a_late_rank_holds_the_others_up_once_its_slack_is_spent(self):
        traces = self.saved(with_straggler())
        self.assert_ms(3 * (15 + 8), traces, "--rank-delay=2ms", "--delayed-rank=1")
        self.assert_ms(3 * (13 + 8), traces, "--rank-delay=2ms", "--delayed-rank=2")
        self.assert_ms(3 * (14 + 8), traces, "--rank-delay=4ms", "--delayed-rank=2")

    def test_groups_wait_only_for_their_own_ranks(self):
        job = Job(4)
        job.compute(10_000)
        job.collective("allreduce", LARGE, 8000, [0, 1])
        job.collective("allreduce", LARGE, 8000, [2, 3])
        job.compute(20_000, [3])
        job.sync()
        traces = self.saved(job)
        self.assert_ms(38, traces, "--rank-delay=5ms", "--delayed-rank=0")
        self.assert_ms(43, traces, "--rank-delay=5ms", "--delayed-rank=2")

    def test_a_pipeline_passes_a_delay_on_and_follows_the_link(self):
        traces = self.saved(pipeline(3))
        self.assert_ms(40 + 7, traces, "--rank-delay=7ms")
        self.assert_ms(15 + 10, traces, "--kernel-speed=2")
        self.assert_ms(30 + 20, traces, *A100, "--link=nvlink", "--bandwidth-scale=0.5")

    def test_a_pipeline_without_descriptions_is_paired_by_the_ends_of_its_kernels(self):
        # The first batch takes four stages and three sends, and the second one stage and two sends more.
        self.assert_ms(5 * (4 + 3) + 5 * (1 + 2), self.saved(undescribed(pipeline(4, batches=2))), "--kernel-speed=2")

    def test_a_guessed_group_is_warned_of_where_it_could_be_another(self):
        for job, count in ((undescribed(training(steps=3)), 3), (undescribed(training(2)), None), (training(), None)):
            warnings = self.answer("analyze", self.saved(job))["warnings"]
            self.assertEqual(warnings.get("collective_without_group"), count)

    def test_a_wrong_guess_of_the_group_moves_no_clock(self):
        job = Job(4)
        for group, time in (([0, 1], 10_000), ([2, 3], 13_000)) * 4:
            job.compute(time, group)
            job.collective("allreduce", LARGE, 1000, group)
        self.assertNotIn("clocks_aligned", self.answer("analyze", self.saved(undescribed(job)))["warnings"])

    def test_mangled_names_as_in_a_capture_are_collectives(self):
        job = undescribed(with_straggler())
        for kernel in [kernel for rank in job.ranks for kernel in job.nccl_kernels(rank)]:
            kernel["name"] = "_Z40ncclDevKernel_AllReduce_Sum_bf16_RING_LL24ncclDevKernelArgsStorageILm4096EE"
        self.assert_ms(3 * (6.5 + 8), self.saved(job), "--kernel-speed=2")

    def test_clocks_that_differ_by_an_offset_or_a_rate_are_aligned(self):
        for offset, rate, job in ((5e6, 1, undescribed(training(steps=20))), (-900, 1.0002, training(steps=20))):
            for event in job.events[2]:
                event["ts"] = event["ts"] * rate + offset
                event["dur"] *= rate
            analysis = self.answer("analyze", self.saved(job))
            self.assertEqual(analysis["warning_details"], {"clocks_aligned": "rank 2"})
            self.assertEqual(analysis["ranks"]["matched"], 20)
            self.assertAlmostEqual(analysis["span_ns"] / 1e6, 360.05, delta=0.02)

    def test_a_profiler_that_starts_a_step_late_is_no_mismatch(self):
        job = training(steps=4)
        del job.events[3][:4]
        analysis = self.answer("analyze", self.saved(job))
        self.assertEqual((analysis["ranks"]["collectives"], analysis["ranks"]["matched"]), (4, 3))
        self.assertEqual(analysis["warning_details"], {})

    def test_one_file_made_of_all_gives_the_same_answer(self):
        traces = self.saved(with_straggler())
        self.linkcast("convert", traces, "-o", "job.lct")
        self.assertEqual(self.ms("job.lct", "--to=pcie4-8gpu"), self.ms(traces, "--to=pcie4-8gpu"))


class Faults(JobTest):
    LABELS = ("slow",)

    def assert_named(self, traces, warning, detail):
        result = self.linkcast("analyze", traces, "--json")
        self.assertEqual(json.loads(result.stdout)["warning_details"].get(warning), detail)
        self.assertIn(detail, result.stderr)
        self.assertNotIn("control_off", result.stdout)

    def test_every_command_names_a_missing_rank(self):
        traces = self.saved(training(), [0, 3])
        detail = "no trace of ranks 1-2, in a job of 4"
        self.assert_named(traces, "ranks_missing", detail)
        for verb, *rest in (
            ["predict"],
            ["advise"],
            ["sweep", "--vary=kernel_speed=1"],
            ["report", "-o", "page.html"],
            ["convert", "-o", "run.pftrace"],
            ["validate", "--against=18ms"],
        ):
            with self.subTest(verb):
                self.assertIn(detail, self.linkcast(verb, traces, *rest).stderr)
        self.assertIn(detail, (self.folder / "page.html").read_text())
        self.assertIn(b"Rank 3 thread 1 calls", (self.folder / "run.pftrace").read_bytes())

    def test_a_rank_is_read_however_its_number_is_written(self):
        trace = training().trace(2) | {"distributedInfo": {"world_size": "4", "rank": 2.0}}
        detail = "no trace of ranks 0-1, 3, in a job of 4"
        self.assert_named(self.write("t.json", json.dumps(trace)), "ranks_missing", detail)

    def test_a_collective_of_another_size_is_named(self):
        job = training(steps=3)
        job.nccl_kernels(2)[1]["args"]["In msg nelems"] = 64
        self.assert_named(
            self.saved(job),
            "collectives_unmatched",
            f"rank 0's collective 2 in group from 0 to 3 is all_reduce of {LARGE} bytes, "
            "where rank 2 has all_reduce of 64 bytes",
        )

    def test_a_lost_kernel_is_named_and_the_later_ones_still_meet(self):
        job = training(steps=4)
        job.events[1].remove(job.nccl_kernels(1)[1])
        traces = self.saved(job)
        detail = f"rank 0's collective 2 in group from 0 to 3 is all_reduce of {LARGE} bytes, where rank 1 has none"
        self.assert_named(traces, "collectives_unmatched", detail)
        self.assertEqual(self.answer("analyze", traces)["ranks"]["matched"], 3)

    def test_a_send_without_its_receive_is_named(self):
        job = Job(2)
        job.compute(1000)
        job.send(0, 1, 4096, 100)
        job.compute(1000)
        job.sync()
        job.events[1].remove(job.nccl_kernels(1)[0])
        detail = "rank 0's send of 4096 bytes has no other end on rank 1"
        self.assert_named(self.saved(job), "collectives_unmatched", detail)

    def test_ranks_that_wait_for_each_other_are_refused(self):
        job = Job(2)
        for _ in range(2):
            job.collective("allreduce", 64, 3)
        for rank, order in enumerate(("ab", "ba")):
            for kernel, group in zip(job.nccl_kernels(rank), order, strict=True):
                kernel["args"]["Process Group Name"] = group
        self.assert_refused(["predict", self.saved(job)], "wait for each other in a circle")

    def test_what_ifs_that_do_not_fit_the_job_are_refused(self):
        traces = self.saved(training(), [0])
        for options, words in (
            (["--ranks=2"], "has 4 ranks"),
            (["--ranks=200000"], "--ranks"),
            (["--nodes=3"], "do not spread evenly"),
            (["--gpu-map=0,1,1"], "GPU 1 twice"),
            (["--nvlink=9"], "2 to 5, or off"),
            (["--rank-delay=1ms", "--delayed-rank=2"], "no trace of rank 2"),
            (["--delayed-rank=0"], "--rank-delay"),
        ):
            with self.subTest(options):
                self.assert_refused(["predict", traces, *options], words)
        self.assert_refused(["predict", "sample:q6_scan", "--ranks=8"], "no NCCL kernel", "--replicas")


class WhatIfs(JobTest):
    LABELS = ("slow",)

    def test_a_quick_prediction_has_the_same_time_and_no_range(self):
        command = "predict", self.saved(training()), *A100, "--to=dgx-h100"
        whole, quick = self.answer(*command), self.answer(*command, "--quick")
        self.assertEqual(quick["predicted_ns"], whole["predicted_ns"])
        self.assertEqual((quick["predicted_low_ns"], quick["predicted_high_ns"]), (None, None))
        self.assertIn("Leave --quick out for the range", self.linkcast(*command, "--quick").stdout)

    def test_half_of_the_nvlink_rate_doubles_the_collective(self):
        self.assert_ms(10 + 16, self.saved(training(8)), *A100, "--link=nvlink", "--bandwidth-scale=0.5")

    def test_newer_links_are_faster(self):
        traces = self.saved(training(8), [0])
        times = [self.ms(traces, *A100, f"--nvlink={link}") for link in ("off", 2, 3, 4, 5)]
        self.assertEqual(times, sorted(set(times), reverse=True))
        self.assert_close(times[2], 18, 0.01)

    def test_another_generation_sums_as_on_the_machine_that_has_it(self):
        traces = self.saved(training(8))
        self.assert_close(self.ms(traces, *A100, "--nvlink=4"), self.ms(traces, *A100, "--to=dgx-h100"), 0.001)

    def test_one_rank_stands_for_a_symmetric_job(self):
        job = Job(8)
        job.upload(LARGE // 4, 20_500)  # two GPUs share 26 GB/s
        job.collective("allreduce", LARGE, 8000)
        job.sync()
        options = (*A100, "--nvlink=off")
        self.assert_close(self.ms(self.saved(job, [5]), *options), self.ms(self.saved(job), *options), 0.01)

    def test_over_pcie_a_collective_and_a_copy_compete(self):
        def ms(copies, sums):
            job = Job(8)
            if copies:
                job.upload(LARGE, 82_000)
            if sums:
                job.collective("allreduce", LARGE, 8000)
            job.sync()
            return self.ms(self.saved(job), *A100, "--nvlink=off")

        copy, collective, both = ms(True, False), ms(False, True), ms(True, True)
        self.assertGreater(both, max(copy, collective) + 0.25 * min(copy, collective))
        self.assertLess(both, 1.01 * (copy + collective))

    def test_a_ring_of_more_ranks_moves_more_through_each(self):
        # Each rank sends 2 (n - 1) / n of the buffer.
        self.assert_close(self.ms(self.saved(training()), *A100, "--ranks=8") - 10, 8 * (14 / 8) / (6 / 4), 0.05)

    def test_a_pair_is_slower_across_nodes_and_slower_still_without_gpudirect(self):
        traces = self.saved(training(2))
        self.assert_ms(18, traces, *A100, "--gpu-map=3,6")
        # Each sends 1 GiB through one card of 24.76 GB/s, at best.
        apart = self.ms(traces, *A100, "--nodes=2")
        self.assertGreater(apart, 10 + 43)
        self.assertEqual(self.ms(traces, *A100, "--gpu-map=0,8"), apart)
        full = (*A100, "--ranks=16")
        self.assertGreater(self.ms(traces, *full, "--gpudirect-rdma=off"), 1.2 * self.ms(traces, *full))

    def test_the_map_decides_which_ranks_share_an_uplink(self):
        job = Job(2)
        job.upload(LARGE, 82_000)
        job.sync()
        job.collective("allreduce", 4, 10)
        self.assert_ms(41, self.saved(job), *A100, "--gpu-map=0,2")

    def test_the_shipped_scenarios_are_the_options(self):
        traces = self.saved(training(8), [0])
        scenario = ("--scenario", ROOT / "configs/scenarios/fabrics.yaml", "--pick", "four nodes through the host")
        answer = self.answer("predict", traces, *A100, *scenario)
        self.assertEqual(answer["predicted_ns"] / 1e6, self.ms(traces, *A100, "--ranks=32", "--gpudirect-rdma=off"))
        self.assertLess(answer["predicted_low_ns"], answer["predicted_ns"])
        self.assertIn("collective_model", [doubt["name"] for doubt in answer["uncertainties"]])
        self.assertIn(
            "4 nodes of dgx-a100 has no congestion, and works without GPUDirect RDMA", " ".join(answer["assumptions"])
        )

    def test_a_prediction_is_checked_against_the_traces_of_another_run(self):
        def check(time, status):
            other = Job(2)
            other.compute(10_000)
            other.collective("allreduce", LARGE, time)
            other.sync()
            options = (*A100, "--nvlink=off", "--peer-access=off", "--against", self.saved(other))
            self.linkcast("validate", *options, traces, status=status)

        traces = self.saved(training(2))
        check(1000 * (self.ms(traces, *A100, "--nvlink=off", "--peer-access=off") - 10), status=0)
        check(8000, status=1)

    def test_a_group_without_a_name_keeps_its_size(self):
        job = Job(16)
        job.compute(10)
        job.collective("allreduce", LARGE, 8000, range(8))
        job.sync()
        del job.nccl_kernels(0)[0]["args"]["Process Group Name"]
        self.assert_ms(8, self.saved(job, [0]), *A100, "--link=network", "--bandwidth-scale=0.1")

    def test_a_what_if_that_cannot_reach_collectives_says_why(self):
        slow = Job(2)
        slow.collective("allreduce", LARGE, 200_000)
        for job, options, words in (
            (slow, ["--nvlink=off"], "joined by PCIe only"),
            (slow, [*A100, "--link=nvlink", "--extra-latency=1ms"], "leaves collectives alone"),
            (training(1), [*A100, "--nvlink=off"], "the job has one rank"),
        ):
            answer = self.answer("predict", self.saved(job), *options)
            self.assertEqual(answer["speedup"], 1)
            self.assertIn(words, " ".join(answer["assumptions"]))


@needs_shared
class PublicTraces(JobTest):
    LABELS = ("slow",)

    def test_eight_ranks_of_dlrm_replay_as_one_run(self):
        traces = SHARED / "corpus/kineto/dlrm-8rank"
        analysis = self.answer("analyze", traces)
        self.assertEqual(analysis["ranks"], {"world_size": 8, "recorded": 8, "collectives": 8, "matched": 8})
        answer = self.answer("predict", traces)
        self.assert_close(answer["replayed_ns"], answer["measured_ns"], 0.03)

    def test_a_late_rank_of_dlrm_makes_all_others_wait(self):
        def waits(*options):
            gpus = self.answer("analyze", SHARED / "corpus/kineto/dlrm-8rank", *options)["gpus"]
            return [gpu["breakdown"]["collectives_by_cause_ns"].get("peer_wait", 0) / 1e6 for gpu in gpus]

        added = [late - usual for late, usual in zip(waits("--rank-delay=100ms"), waits(), strict=True)]
        self.assertLess(added[0], 1)
        self.assertGreater(min(added[1:]), 700)
