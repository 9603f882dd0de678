"""The loops over a batch of worlds. Rows go by game, and then from the oldest animal to the youngest."""

from typing import Any

from games.compiler.compiling import Part, helper, kernel, large_helper, undispatched
from games.compiler.intrinsics import clear
from games.hunter_prey.feeding import Herds
from games.hunter_prey.nearest import Index, sense_nearest
from games.hunter_prey.observing import Output, report, show_animals
from games.hunter_prey.rules import open_world, play_step
from games.hunter_prey.scripts import scripted_action
from games.hunter_prey.state import FIRST_ACTION, SCRIPTED, TOTALS, Worlds, living

DECISIONS, ENDINGS = range(2)
KINDS = 4  # of rows; each is 2 * species + DECISIONS or ENDINGS


@undispatched
@kernel
def advance(
    state: Worlds, part: Part, actions: Any, herds: Herds, autoreset: bool, finished: Any, totals: Any, counts: Any
) -> tuple[bool, bool]:
    """Play a step of every world that is not over. Returns whether any ended, and whether the cap refused a birth.

    `actions` has an array a species. `counts` gets the number of rows of each kind that follow.
    """
    hunter_row = prey_row = refused = ended = 0
    clear(counts)
    for game in part:
        world = state.worlds[game]
        finished[game] = False
        if world.over:
            continue
        hunter_row = take_actions(state, game, 0, actions[0], hunter_row)
        prey_row = take_actions(state, game, 1, actions[1], prey_row)
        play_step(state, game, herds)
        finished[game] = world.over
        ended += world.over
        for species in range(2):
            refused += world.refused[species]
            if state.natures[species].seat != SCRIPTED:
                counts[2 * species + ENDINGS] += world.fallen[species] + world.count[species] * world.over
                counts[2 * species + DECISIONS] += (
                    state.natures[species].start * autoreset if world.over else world.count[species]
                )
            for total in range(TOTALS * world.over):
                totals[game, species, total] = world.totals[species, total]
    return ended > 0, refused > 0


@helper
def take_actions(state: Worlds, game: int, species: int, actions: Any, row: int) -> int:
    animals = living(state, game, species)
    if state.natures[species].seat == SCRIPTED:
        for animal in animals:
            animal.action = scripted_action(state, game, species, animal, state.worlds[game])
        return row
    for place in range(len(animals)):
        animals[place].action = actions[row + place] + FIRST_ACTION[species]
    return row + len(animals)


@undispatched
@kernel
def fill_rows(state: Worlds, part: Part, index: Index, restarts: Any, finished: Any, outputs: Any, rows: Any) -> None:
    """Report each world's endings, open it anew if it `restarts`, and report its decisions.

    `outputs` and `rows`, the next row of each, go by kind.
    """
    for game in part:
        world = state.worlds[game]
        if finished[game] or not world.over:
            report_world(state, game, index, outputs, rows)
        if restarts[game]:
            open_world(state, game)
            report_world(state, game, index, outputs, rows)


@large_helper
def report_world(state: Worlds, game: int, index: Index, outputs: tuple[Output, ...], rows: Any) -> None:
    laws, world = state.laws[0], state.worlds[game]
    if laws.senses_nearest:
        sense_nearest(state, game, index)
    if laws.window:
        show_animals(state, game, True)
    for species in range(2):
        if state.natures[species].seat != SCRIPTED:
            fallen, kind = state.fallen[game, species, : world.fallen[species]], 2 * species + ENDINGS
            rows[kind] = report(state, game, species, fallen, outputs[kind], rows[kind])
            kind = 2 * species + (ENDINGS if world.over else DECISIONS)
            rows[kind] = report(state, game, species, living(state, game, species), outputs[kind], rows[kind])
    if laws.window:
        show_animals(state, game, False)
