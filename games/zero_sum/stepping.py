"""Any of these games as the core plays it: a turn with its forfeits and deals, and what each player sees."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import lowest_bit
from games.compiler.randomness import draw
from games.ledger import ACTING, ENDED, WAITING, Rules
from games.zero_sum import kuhn, leduc, loss_game, oshi_zumo
from games.zero_sum.state import BOTH, FIRST, State, finish


class TreeRules(Protocol):
    """The functions that each game's module provides."""

    def outcomes(self, game: State, /) -> int:
        """Returns how many equally likely things chance may `deal` now, or 0."""

    def deal(self, game: State, outcome: int, /) -> None: ...

    def is_legal(self, game: State, player: int, action: Any, /) -> bool: ...

    def play(self, game: State, player: int, action: Any, /) -> None: ...

    def observe(self, game: State, player: int, seen: Any, /) -> None:
        """Writes the player's observation into `seen`, which starts as zeros."""


class Functions(NamedTuple):
    """What the core needs of one game. `choices` is the number of actions without their clones."""

    deal_all: Callable[..., None]
    step: Callable[..., None]
    observe_with_mask: Callable[..., None]
    play_at_random: Callable[..., int]

    @property
    def rules(self) -> Rules:
        return Rules(self.deal_all, self.step, status, score, describe, seats=2)


def _functions(name: str, game_rules: TreeRules, fixed_choices: int = 0) -> Functions:
    """Give `fixed_choices` if no option changes the number of choices; the compiler then unrolls the mask's loop."""
    outcomes, deal, is_legal = game_rules.outcomes, game_rules.deal, game_rules.is_legal
    play, observe = game_rules.play, game_rules.observe

    def deal_all(game: State) -> None:
        while not game.over and outcomes(game):
            deal(game, draw(game, outcomes(game)))

    def step(game: State, actions: Any, rewards: Any, worst: float) -> None:
        players, before = game.to_act, game.payoff
        for player in range(2):
            game.illegal |= (is_in(players, player) & (not is_legal(game, player, actions[player]))) << player
        if game.illegal:
            finish(game, 0 if game.illegal == BOTH else -worst if game.illegal == FIRST else worst)
        else:
            first = lowest_bit(players)
            play(game, first, actions[first])
            if players == BOTH:
                play(game, 1, actions[1])
        deal_all(game)
        rewards[0], rewards[1] = game.payoff - before, before - game.payoff

    def observe_with_mask(game: State, player: int, seen: Any, mask: Any, choices: int) -> None:
        observe(game, player, seen)
        for action in range(fixed_choices or choices):
            mask[action] = (not is_in(game.to_act, player)) | is_legal(game, player, action)
        for clone in range(choices, len(mask)):
            mask[clone] = mask[clone - choices]

    def play_at_random(game: State, player: int, stream: Any, choices: int, clones: int) -> int:
        legal = 0
        for action in range(choices):
            legal += is_legal(game, player, action)
        passed, chosen = draw(stream, legal), 0
        for action in range(choices):
            passed -= is_legal(game, player, action)
            chosen += passed >= 0
        return chosen + choices * draw(stream, clones)

    functions = Functions(deal_all, step, observe_with_mask, play_at_random)
    for function in functions:
        function.__qualname__ = f"{name}.{function.__name__}"  # where pickle will find it
    helper(deal_all)
    return functions


def status(game: State, player: int) -> int:
    return ENDED if game.over else ACTING if is_in(game.to_act, player) else WAITING


def score(game: State, player: int) -> float:
    return 0 - game.payoff if player else game.payoff


def describe(game: State, player: int, row: Any) -> None:
    row.illegal = is_in(game.illegal, player)


KUHN = _functions("KUHN", kuhn, 2)
LEDUC = _functions("LEDUC", leduc, 3)
OSHI_ZUMO = _functions("OSHI_ZUMO", oshi_zumo)
LOSS_GAME = _functions("LOSS_GAME", loss_game)
