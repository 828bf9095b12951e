"""A study that is spread over other processes."""

import os
import pickle

import linkcast
from dask.distributed import Client, LocalCluster
from linkcast import WhatIf
from package import PackageTest, loop


class Workers(PackageTest):
    def test_a_study_runs_on_a_dask_cluster(self):
        runs = [linkcast.open(self.trace, steps=(2, 5)), linkcast.open("sample:q6_scan")]
        what_ifs = [WhatIf(to=name, pinned=True) for name in ("pcie4-x16", "ac922", "gh200")]
        cluster = LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
        with cluster, Client(cluster) as client:
            client.run(os.chdir, "/")
            for run in runs:
                found = client.gather(client.map(run.predict, what_ifs))
                self.assertEqual(
                    [one.predicted_ns for one in found], [one.predicted_ns for one in run.predict(what_ifs)]
                )
            shards = [client.submit(runs[0].sweep, bandwidth_scale=[1, 2, 4], shard=f"{part}/3") for part in (1, 2, 3)]
            self.assertEqual(
                linkcast.merge_shards(client.gather(shards)).points, runs[0].sweep(bandwidth_scale=[1, 2, 4]).points
            )
            self.assertRaises(linkcast.Unanswerable, client.submit(runs[0].predict, to="dgx-h100", replicas=100).result)

    def test_a_worker_reads_a_run_once(self):
        sent = pickle.dumps(linkcast.open(self.trace))
        expected = pickle.loads(sent).analyze()
        os.remove(self.trace)
        self.assertEqual(pickle.loads(sent).analyze(), expected)

    def test_a_worker_refuses_a_trace_that_has_changed(self):
        sent = pickle.dumps(linkcast.open(self.trace))
        self.write(self.trace, loop(7).text())
        self.assert_raises(linkcast.BadInput, "has changed", pickle.loads(sent).analyze)
