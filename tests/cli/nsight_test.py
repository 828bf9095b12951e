"""Nsight Systems exports as files: packed, piped, oddly named and several at once."""

import gzip
import json
import os
import sqlite3
import subprocess
from contextlib import closing

from harness import CommandTest

MS = 1_000_000


class Exports(CommandTest):
    def export(self, name, session_start=1_700_000_000 * 10**9):
        """A call at 1 ms uploads 100 MB from 2 to 12 ms, and a sync returns as the upload ends."""
        with closing(sqlite3.connect(self.folder / name)) as database:
            database.executescript(f"""
                PRAGMA journal_mode = WAL;  -- in which a careless reader makes files beside the database
                CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT {session_start} utcEpochNs;
                CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
                INSERT INTO StringIds VALUES (1, 'cudaMemcpyAsync_v3020'), (2, 'cudaDeviceSynchronize_v3020');
                CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
                INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
                    ({MS}, {2 * MS}, 0x5000005, 1, 1), ({3 * MS}, {12 * MS}, 0x5000005, 2, 2);
                CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY AS SELECT {2 * MS} start, {12 * MS} end, 0x5000000 globalPid,
                    1 correlationId, 0 deviceId, 7 streamId, 100000000 bytes, 1 copyKind, 1 srcKind;
            """)
        return name

    def test_half_the_bandwidth_doubles_the_upload(self):
        answer = self.answer("predict", self.export("run.sqlite"), "--bandwidth-scale", "0.5")
        self.assertEqual(answer["measured_ns"], 11 * MS)
        self.assert_close(answer["predicted_ns"], 21 * MS, 0.01)

    def test_any_file_name_opens_and_nothing_is_written(self):
        for name in ("a b?mode=rw#1%41é.sqlite", "file:run", ":memory:"):
            with self.subTest(name):
                before = (self.folder / self.export(name)).read_bytes()
                self.assertEqual(self.answer("analyze", name)["copies"], 1)
                self.assertEqual([path.read_bytes() for path in self.folder.iterdir()], [before])
                (self.folder / name).unlink()

    def test_files_line_up_by_their_session_starts(self):
        later = self.export("b.sqlite", 1_700_000_000 * 10**9 + 5 * MS + 1)
        self.assertEqual(self.answer("analyze", self.export("a.sqlite"), later)["span_ns"], 16 * MS + 1)

    def piped(self, content, temporary):
        return subprocess.run(
            [self.program, "analyze", "/dev/stdin", "--json"],
            input=content,
            env=os.environ | {"TMPDIR": str(temporary)},
            capture_output=True,
        )

    def test_packed_or_piped_leaves_no_temporary_file(self):
        plain = (self.folder / self.export("run.sqlite")).read_bytes()
        expected = self.answer("analyze", "run.sqlite")
        self.assertEqual(self.answer("analyze", self.write("run.gz", gzip.compress(plain))), expected)

        temporary = self.folder / "tmp?"
        self.assertIn(b"set TMPDIR", self.piped(plain, temporary).stderr)
        temporary.mkdir()
        self.assertEqual(json.loads(self.piped(plain, temporary).stdout), expected | {"trace": "/dev/stdin"})
        self.assertEqual(self.piped(gzip.compress(plain)[:-8] + bytes(8), temporary).returncode, 2)
        self.assertEqual(list(temporary.iterdir()), [])
