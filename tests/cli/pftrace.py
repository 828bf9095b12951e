"""Reads a Perfetto trace as its trace processor does, and fails where that would drop or misread something.

The field numbers are those of protos/perfetto/trace in Perfetto's repository. The rules come from its
docs/reference/synthetic-track-event.md, proto_trace_reader.cc, trace_sorter.h and slice_tracker.cc.
"""

import struct
from collections import defaultdict, namedtuple

Slice = namedtuple("Slice", "start end name depth arguments")

SLICE_BEGIN, SLICE_END, COUNTER = 1, 2, 4
STATE_CLEARED, NEEDS_STATE = 1, 2
MAX_DEPTH = 512


def fields(message, *known):
    """The (number, value) pairs of a protobuf message that has no others than `known`."""
    position = 0

    def varint():
        nonlocal position
        value = shift = 0
        while True:
            byte = message[position]
            position += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    while position < len(message):
        number, wire_type = divmod(varint(), 8)
        assert number in known, f"field {number} is not checked here"
        if wire_type == 0:
            yield number, varint()
            continue
        length = {1: lambda: 8, 2: varint}[wire_type]()
        position += length
        assert position <= len(message), "a field is cut short"
        yield number, message[position - length : position]


def text(value):
    assert b"\0" not in value, "SQLite ends text at a NUL"
    return value.decode("utf-8")


def read(path):
    """{process name: {row name: slices, or a counter's (time, value) pairs}}, each in order of time."""
    processes, pids = {}, set()
    rows_of, row_of, counters = {}, {}, set()  # by track uuid
    names, events = {}, []  # names by sequence, from the packet that clears its state

    for _, raw in fields(path.read_bytes(), 1):
        packet = dict(fields(raw, 8, 10, 11, 12, 13, 60))
        sequence, flags = packet[10], packet.get(13, 0)
        assert sequence != 0
        if flags & STATE_CLEARED:
            names[sequence] = {}
        for _, entry in fields(packet.get(12, b""), 2):
            name = dict(fields(entry, 1, 2))
            assert flags & NEEDS_STATE and name[1] != 0 and name[1] not in names[sequence]
            names[sequence][name[1]] = text(name[2])
        if 60 in packet:
            track = dict(fields(packet[60], 1, 2, 3, 5, 8))
            uuid = track[1]
            assert uuid != 0 and uuid not in rows_of and uuid not in row_of
            if 3 in track:
                process = dict(fields(track[3], 1, 6))
                assert process[1] > 0 and process[1] not in pids
                pids.add(process[1])
                rows_of[uuid] = processes[text(process[6])] = {}
            else:
                # Siblings of one name are one row.
                row_of[uuid] = rows_of[track[5]].setdefault(text(track[2]), [])
                if 8 in track:
                    counters.add(uuid)
        if 11 in packet:
            pairs = list(fields(packet[11], 4, 9, 10, 11, 44))
            event = dict(pairs)
            assert packet[8] < 2**63 and event[11] in row_of and (event[9] == COUNTER) == (event[11] in counters)
            assert 10 not in event or flags & NEEDS_STATE
            notes = [dict(fields(value, 3, 10)) for number, value in pairs if number == 4]
            name = names[sequence][event[10]] if event[9] == SLICE_BEGIN else None
            events.append((packet[8], event, name, {text(note[10]): note[3] for note in notes}))

    # Equal times keep the file's order, and an end closes whatever began last on its track.
    stacks = defaultdict(list)
    for time, event, name, arguments in sorted(events, key=lambda entry: entry[0]):
        row, stack = row_of[event[11]], stacks[event[11]]
        if event[9] == COUNTER:
            row.append((time, struct.unpack("<d", event[44])[0]))
        elif event[9] == SLICE_BEGIN:
            assert len(stack) < MAX_DEPTH, "nested too deep"
            row.append(Slice(time, None, name, len(stack), arguments))
            stack.append(len(row) - 1)
        else:
            assert event[9] == SLICE_END and stack, "an end without a beginning"
            index = stack.pop()
            row[index] = row[index]._replace(end=time)
    assert not any(stacks.values()), "a slice never ends"
    return processes
