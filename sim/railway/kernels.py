"""The kernels that trains call from Python, with arguments of the right types."""

import numpy as np

from sim.convoys import CONVOY, first_blocked, set_convoy
from sim.physics.broadphase import Broadphase
from sim.railway.booms import mark_passed
from sim.railway.path import nearest_gap, place_cars
from sim.railway.trains import speed_for
from sim.railway.turns import copy_boxes, find_foul, first_claims, first_guest_claims, index_nodes
from sim.traffic.claims import TrafficState
from terrain.kernels.jit import compile_for


def compile_railway(roads: TrafficState, bodies: Broadphase) -> None:
    row, table, flags, size = np.zeros(1), np.zeros((1, 5)), np.zeros(1, bool), (0.0, 0.0, 0.0)
    boxes, nodes, heads = roads.trams.boxes, roads.network.nodes, roads.heads
    compile_for(first_blocked, bodies, table, size, 0)
    compile_for(set_convoy, np.zeros(1, CONVOY), 0, table, size)
    compile_for(place_cars, row, table, row, 0.0, table)
    compile_for(nearest_gap, table, table)
    compile_for(speed_for, row, 0.0, 0.0)
    compile_for(mark_passed, table, table, row, flags)
    compile_for(index_nodes, nodes, heads, heads)
    compile_for(find_foul, boxes, nodes, heads, heads, flags)
    compile_for(first_claims, boxes, 0, roads.cars, roads.claims, nodes, roads.detours)
    compile_for(first_guest_claims, boxes, 0, roads.guests.cars, roads.guests.nodes)
    compile_for(copy_boxes, boxes, boxes, 0)
