"""The kernels that the railway calls from Python, with arguments of the right types."""

import numpy as np

from sim.convoys import CONVOY, first_blocked, set_convoy
from sim.physics.broadphase import Broadphase
from sim.railway.booms import mark_due
from sim.railway.driving import catch_up, drive_trains, post_trains
from sim.railway.path import nearest_gap, place_cars, sweep_car, sweeps_meet
from sim.railway.streets import find_foul, index_nodes
from sim.railway.trains import TRAIN_STATE, TrainTable
from sim.railway.turns import move_to_berth
from sim.traffic.claims import TrafficState
from terrain.kernels.jit import compile_for


def compile_railway(roads: TrafficState, bodies: Broadphase) -> None:
    table, convoys, flags, size = (
        TrainTable.of([], []),
        np.zeros(1, CONVOY),
        np.zeros(1, bool),
        (0.0, 0.0, 0.0),
    )
    row, rows, nodes, heads = table.along, table.sweep, roads.network.nodes, roads.heads
    compile_for(first_blocked, bodies, rows, size, 0)
    compile_for(set_convoy, convoys, 0, rows, size)
    compile_for(place_cars, row, rows, 0.0, 0.0, rows)
    compile_for(sweep_car, row, rows, 0.0, rows)
    compile_for(sweeps_meet, rows, size, rows, size)
    compile_for(nearest_gap, rows, rows)
    compile_for(mark_due, table, rows, row, flags)
    compile_for(index_nodes, nodes, heads, heads)
    compile_for(find_foul, table.boxes, nodes, heads, heads, flags)
    compile_for(move_to_berth, np.zeros(1, TRAIN_STATE)[0], table.boxes, table.berths, roads)
    compile_for(catch_up, table, convoys, rows)
    compile_for(drive_trains, table, roads, bodies, rows, 0.0, 0.0)
    compile_for(post_trains, table, convoys, roads.trams)
