"""A step, as BombeRLe plays it."""

from games.bits import is_in
from games.bomberman.state import (
    BOMB,
    BOMB_TIMER,
    COIN_POINTS,
    FIRE_STEPS,
    KILL_POINTS,
    KILLED_BY_RIVAL,
    KILLED_SELF,
    MAX_AGENTS,
    SMOKE_STEPS,
    STEP_X,
    STEP_Y,
    Event,
    State,
    blast_covers,
    blast_row,
    blast_rows,
    is_possible,
)
from games.compiling import helper
from games.intrinsics import clear, count_bits, lowest_bit
from games.randomness import shuffle


@helper
def play_step(game: State) -> None:
    """Play `game.action` in `game.order`."""
    game.step += 1
    game.acted = game.living
    clear(game.events)
    act(game)
    collect_coins(game)
    age_fire(game)
    tick_bombs(game)
    burn_agents(game)
    game.over = is_over(game)


@helper
def shuffle_order(game: State) -> None:
    shuffle(game, game.order, 0, game.num_agents)


@helper
def act(game: State) -> None:
    for place in range(game.num_agents):
        agent = game.order[place]
        if not is_in(game.living, agent):
            continue
        action = game.action[agent]
        if not is_possible(game, agent, action):
            game.events[agent, Event.INVALID_ACTION] = 1
            continue
        game.events[agent, action] = 1
        game.x[agent] += STEP_X[action]
        game.y[agent] += STEP_Y[action]
        if action == BOMB:
            lay_bomb(game, agent, place)


@helper
def lay_bomb(game: State, agent: int, place: int) -> None:
    game.armed &= ~(1 << agent)
    game.ticking |= 1 << agent
    game.bomb_x[agent], game.bomb_y[agent] = game.x[agent], game.y[agent]
    game.timer[agent], game.laid_as[agent] = BOMB_TIMER, place


@helper
def collect_coins(game: State) -> None:
    for agent in range(game.num_agents):
        if is_in(game.living, agent) and is_in(game.coins[game.y[agent]], game.x[agent]):
            game.coins[game.y[agent]] ^= 1 << game.x[agent]
            game.coin_count -= 1
            game.score[agent] += COIN_POINTS
            game.events[agent, Event.COIN_COLLECTED] = 1


@helper
def age_fire(game: State) -> None:
    for owner in range(game.num_agents):
        if not is_in(game.burning, owner):
            continue
        game.blast_age[owner] += 1
        if game.blast_age[owner] == FIRE_STEPS - 1:
            for row in range(*blast_rows(game.size, game.blast_x[owner], game.blast_y[owner])):
                game.fire[row] = 0
        elif game.blast_age[owner] == FIRE_STEPS:
            game.armed |= 1 << owner
        elif game.blast_age[owner] == FIRE_STEPS + SMOKE_STEPS:
            game.burning &= ~(1 << owner)


@helper
def tick_bombs(game: State) -> None:
    due = 0  # a bit for each place and owner, so that the oldest comes first: it gets the crates that two would hit
    for owner in range(MAX_AGENTS):
        is_ticking = is_in(game.ticking, owner)
        due |= (is_ticking & (game.timer[owner] == 0)) << (game.laid_as[owner] * MAX_AGENTS + owner)
        game.timer[owner] -= is_ticking
    while due:
        explode(game, lowest_bit(due) % MAX_AGENTS)
        due &= due - 1


@helper
def explode(game: State, owner: int) -> None:
    x, y = game.bomb_x[owner], game.bomb_y[owner]
    crates = coins = 0
    for row in range(*blast_rows(game.size, x, y)):
        blast = blast_row(game.size, x, y, row)
        crates += count_bits(blast & game.crates[row])
        coins += count_bits(blast & game.crates[row] & game.coins[row])
        game.crates[row] &= ~blast
        game.fire[row] |= blast
    game.crate_count -= crates
    game.coin_count += coins
    game.events[owner, Event.BOMB_EXPLODED] = 1
    game.events[owner, Event.CRATE_DESTROYED], game.events[owner, Event.COIN_FOUND] = crates, coins
    game.ticking &= ~(1 << owner)
    game.burning |= 1 << owner
    game.blast_x[owner], game.blast_y[owner], game.blast_age[owner] = x, y, 0


@helper
def burn_agents(game: State) -> None:
    hit = 0
    for owner in range(game.num_agents):
        if is_in(game.burning, owner) and game.blast_age[owner] < FIRE_STEPS:
            hit |= burn_by(game, owner)
    if hit:
        game.living &= ~hit
        for agent in range(game.num_agents):
            if is_in(hit, agent):
                game.events[agent, Event.GOT_KILLED] = 1
                game.cause[agent] = KILLED_SELF if game.events[agent, Event.KILLED_SELF] else KILLED_BY_RIVAL
            elif is_in(game.living, agent):
                game.events[agent, Event.OPPONENT_ELIMINATED] = count_bits(hit)


@helper
def burn_by(game: State, owner: int) -> int:
    """Credit one fire with those that stand in it, and return them."""
    hit, x, y = 0, game.blast_x[owner], game.blast_y[owner]
    for agent in range(game.num_agents):
        if is_in(game.living, agent) and blast_covers(game.size, x, y, game.x[agent], game.y[agent]):
            hit |= 1 << agent
            if agent == owner:
                game.events[owner, Event.KILLED_SELF] = 1
            else:
                game.events[owner, Event.KILLED_OPPONENT] += 1
                game.score[owner] += KILL_POINTS
    return hit


@helper
def is_over(game: State) -> bool:
    is_idle = not (game.crate_count or game.coin_count or game.ticking or game.burning)
    return game.living == 0 or game.step >= game.max_steps or (is_idle and count_bits(game.living) == 1)
