"""The loops over a batch, for any of these games.

A turn costs less than a wrong guess at a branch, so a loop that picks games first notes them as bits, a run at a time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol

from games.compiler.bits import is_in
from games.compiler.compiling import Part, helper, kernel
from games.compiler.intrinsics import clear, copy_record, count_bits, lowest_bit
from games.compiler.randomness import draw
from games.zero_sum.state import BOTH, FIRST, State, finish

DECISIONS, ENDINGS, WAITING = range(3)
RUN = 32  # games


class Rules(Protocol):
    """A game's module. `outcomes` is how many equally likely things chance may `deal` now, or 0."""

    outcomes: Callable[[State], int]
    deal: Callable[[State, int], None]
    is_legal: Callable[[State, int, Any], bool]
    play: Callable[[State, int, Any], None]
    observe: Callable[[State, int, Any], None]  # into zeros


class Kernels(NamedTuple):
    advance: Callable[..., tuple[int, int]]
    restart: Callable[..., None]
    observe_rows: Callable[..., None]
    first_illegal: Callable[..., int]
    play_at_random: Callable[..., None]


@cache
def kernels_for(rules: Rules) -> Kernels:
    outcomes, deal, is_legal, play, observe = rules.outcomes, rules.deal, rules.is_legal, rules.play, rules.observe

    @helper
    def play_turn(game: State, actions: Any, row: int, worst: float) -> None:
        players = game.to_act
        for player in range(2):
            if is_in(players, player):
                note_action(game, player, is_legal(game, player, actions[row + player * (players == BOTH)]))
        for player in range(2):
            if is_in(players, player) and not game.illegal:
                play(game, player, actions[row + player * (players == BOTH)])
        if game.illegal:
            finish(game, 0 if game.illegal == BOTH else -worst if game.illegal == FIRST else worst)
        while not game.over and outcomes(game):
            deal(game, draw(game, outcomes(game)))
        game.time += 1

    @kernel
    def advance(
        games: Any, part: Part, actions: Any, worst: float, opening_rows: int, finished: Any, scores: Any
    ) -> tuple[int, int]:
        """`opening_rows` is how many decisions a finished game's restart brings."""
        row = decisions = endings = 0
        for index in part:
            game, acting = games[index], count_bits(games[index].to_act)
            if game.over:
                finished[index] = False
                continue
            play_turn(game, actions, row, worst)
            finished[index], endings, row = game.over, endings + 2 * game.over, row + acting
            decisions += opening_rows if game.over else count_bits(game.to_act)
            if game.over:
                scores[index, 0], scores[index, 1] = game.payoff, 0 - game.payoff
        return decisions, endings

    @kernel
    def restart(games: Any, part: Part, which: Any, roots: Any) -> None:
        for first in range(0, len(part), RUN):
            opening = 0
            for place, index in enumerate(part[first : first + RUN]):
                opening |= which[index] << place
            while opening:
                game, opening = games[part[first + lowest_bit(opening)]], opening & (opening - 1)
                stream = game.rng
                copy_record(game, roots[0])
                game.rng = stream
                while outcomes(game):
                    deal(game, draw(game, outcomes(game)))

    @kernel
    def observe_rows(games: Any, rows: Any, obs: Any, masks: Any, choices: int) -> None:
        clear(obs)
        for index, row in enumerate(rows):
            game, player = games[row.game], row.seat
            observe(game, player, obs[index])
            for action in range(choices):
                masks[index, action] = (not is_in(game.to_act, player)) | is_legal(game, player, action)
            for clone in range(choices, masks.shape[1]):
                masks[index, clone] = masks[index, clone - choices]

    @kernel
    def first_illegal(games: Any, part: Part, actions: Any) -> int:
        """Its row, or -1."""
        row = 0
        for index in part:
            game = games[index]
            for player in range(2):
                if is_in(game.to_act, player) and not game.over:
                    if not is_legal(game, player, actions[row]):
                        return row
                    row += 1
        return -1

    @kernel
    def play_at_random(choices: int, clones: int, games: Any, rows: Any, streams: Any, actions: Any) -> None:
        for index, row in enumerate(rows):
            game, legal = games[row.game], 0
            for action in range(choices):
                legal += is_legal(game, row.seat, action)
            passed, chosen = draw(streams[row.game], legal), 0
            for action in range(choices):
                passed -= is_legal(game, row.seat, action)
                chosen += passed >= 0
            actions[index] = chosen + choices * draw(streams[row.game], clones)

    return Kernels(advance, restart, observe_rows, first_illegal, play_at_random)


@kernel
def list_rows(games: Any, part: Part, purpose: int, finished: Any, rows: Any) -> None:
    count = 0
    for first in range(0, len(part), RUN):
        players = 0
        for place, index in enumerate(part[first : first + RUN]):
            players |= players_for(games[index], purpose, finished[index]) << 2 * place
        while players:
            index = part[first + lowest_bit(players) // 2]
            fill_row(games[index], index, lowest_bit(players) % 2, rows[count])
            count, players = count + 1, players & (players - 1)


@helper
def players_for(game: State, purpose: int, has_finished: bool) -> int:
    if purpose == ENDINGS:
        return BOTH * has_finished
    return (game.to_act if purpose == DECISIONS else game.has_acted & ~game.to_act) * (not game.over)


@helper
def note_action(game: State, player: int, is_legal: bool) -> None:
    game.paid[player], game.last_acted[player] = game.payoff, game.time
    game.has_acted |= 1 << player
    game.illegal |= (not is_legal) << player


@helper
def fill_row(game: State, index: int, player: int, row: Any) -> None:
    row.game, row.agent, row.seat, row.slot = index, player, player, 2 * index + player
    row.first, row.truncated = not is_in(game.has_acted, player), False
    row.reward = (game.payoff - game.paid[player]) * (1 - 2 * player) + 0.0  # never -0.0
    row.elapsed, row.illegal = (game.time - game.last_acted[player]) * (not row.first), is_in(game.illegal, player)
