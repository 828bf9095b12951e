"""`linkcast locality`, on footprints whose traffic can be worked out by hand."""

import gzip
import json
import random

from harness import CommandTest

LINE = 128
READ, WRITTEN = 0x0F, 0xF0


def footprints(blocks, lines_in_l2, resident=1, **more):
    """A block is a list of lines that it reads whole, or of [line, sectors]."""
    entries = [[line if isinstance(line, list) else [line, READ] for line in block] for block in blocks]
    header = {"format": 1, "l2_bytes": lines_in_l2 * LINE, "l2_partitions": 1, "resident_blocks": resident}
    return json.dumps(header | {"sampling": 1, "blocks": entries} | more)


def tables_in_turn(tables, blocks_each):
    """Each block reads one of several tables of ten lines."""
    return [range(10 * table, 10 * table + 10) for _ in range(blocks_each) for table in range(tables)]


class Locality(CommandTest):
    def lines_read(self, text, *options):
        answer = self.answer("locality", self.write("f.json", text), *options)
        return {order["name"]: order["read_bytes"] / LINE for order in answer["orders"]}

    def test_blocks_that_share_a_table_are_brought_together(self):
        found = self.lines_read(footprints(tables_in_turn(4, 8), 25, resident=2), "-o", "order.txt")
        self.assertEqual(found, {"default": 320, "bisection": 40})
        order = [int(block) for block in (self.folder / "order.txt").read_text().split()]
        self.assertEqual(sorted(order), list(range(32)))
        self.assertEqual([len({block % 4 for block in order[at : at + 8]}) for at in range(0, 32, 8)], [1] * 4)

    def test_a_cache_that_holds_everything_keeps_the_default_order(self):
        name = self.write("f.json", footprints(tables_in_turn(4, 8), 25))
        answer = self.answer("locality", name, "--l2-size", str(40 * LINE), "-o", "order.txt")
        self.assertEqual((answer["best"], answer["orders"][0]["read_bytes"]), ("default", 40 * LINE))
        self.assertEqual((answer["least_read_bytes"], answer["host_read_bytes"]), (40 * LINE, 320 * LINE))
        self.assertEqual((self.folder / "order.txt").read_text().split(), list(map(str, range(32))))

    def test_blocks_that_run_at_once_share_what_the_cache_could_not_keep(self):
        scan = footprints([range(1000)] * 4, 200)
        self.assertEqual(self.lines_read(scan)["default"], 4000)
        self.assertEqual(self.lines_read(scan, "--resident-blocks", "4")["default"], 1000)

    def test_only_missing_sectors_are_read_and_writes_take_room(self):
        self.assertEqual(self.lines_read(footprints([[[0, 1]], [[0, 3]]], 1))["default"], 0.5)
        self.assertEqual(self.lines_read(footprints([[0], [[1, WRITTEN]], [0]], 1))["default"], 2)
        self.assertEqual(self.lines_read(footprints([[[0, WRITTEN]], [0], [1]], 1))["default"], 1)

    def test_a_shared_line_takes_room_in_both_partitions(self):
        scans = [range(70)] * 40
        self.assertEqual(self.lines_read(footprints(scans, 100))["default"], 70)
        self.assertGreater(self.lines_read(footprints(scans, 100, l2_partitions=2))["default"], 700)

    def test_sampling_scales_the_cache_and_the_bytes(self):
        self.assertEqual(self.lines_read(footprints(tables_in_turn(4, 8), 100, sampling=4))["default"], 1280)
        self.assertIn("lower sampling", self.linkcast("locality", "f.json").stdout)

    def test_any_order_is_whole_and_within_the_bounds(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                dice = random.Random(seed)
                blocks = [[0]] + [dice.sample(range(200), dice.randrange(8)) for _ in range(dice.randrange(150))]
                text = footprints(blocks, dice.randrange(1, 60), dice.randrange(1, 9), l2_partitions=1 + seed % 2)
                answer = self.answer("locality", self.write("f.json", text), "-o", "order.txt")
                for order in answer["orders"]:
                    self.assertTrue(answer["least_read_bytes"] <= order["read_bytes"] <= answer["host_read_bytes"])
                again = self.lines_read(text, "--order", "order.txt")
                self.assertEqual(again["order.txt"], again[answer["best"]])
                self.assertLessEqual(again["order.txt"], again["default"])

    def test_files_open_however_they_were_saved(self):
        text = footprints(tables_in_turn(2, 2), 12)
        for content in "\ufeff" + text + "\r\n", text.encode("utf-16"), gzip.compress(text.encode()):
            order = self.write("order.txt", "\ufeff0\r\n2 \r\n1\t3".encode())
            self.assertEqual(self.lines_read(content, "--order", order), {"default": 40, order: 20, "bisection": 20})

    def test_bad_files_are_refused(self):
        text = footprints(tables_in_turn(2, 2), 12)
        bad = {
            text[:-30]: "cut off",
            "": "no footprints",
            footprints([[0]], 1, format=2): '"format"',
            footprints([[0]], 1, resident=0): '"resident_blocks"',
            footprints([[0], [[1, 256]]], 1): "block 1",
            footprints([[[0, WRITTEN]]], 1): "no block read",
        }
        for content, words in bad.items():
            self.assert_refused(["locality", self.write("f.json", content)], "f.json", words)
        self.write("f.json", text)
        for content, words in {"0 1 2": "only 3", "0 1 1 2": "twice", "0 1 2 4": '"4"', "0 1 2 3x": '"3x"'}.items():
            self.assert_refused(["locality", "f.json", "--order", self.write("order.txt", content)], words)
        self.assert_refused(["locality", "f.json", "-o", "f.json"], "f.json")
