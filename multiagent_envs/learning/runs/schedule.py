"""When a run measures its policy and draws its pictures, so that little of its time goes on anything but learning."""

from dataclasses import dataclass

OVERHEAD_SHARE = 0.05  # of a run's time, for measuring, saving, drawing and callbacks
DRAWING_SHARE = 0.01
CLOSING_SECONDS = 0.5  # at least this much is kept back for the last point, the last save and the pictures
POINTS = 20  # on the learning curve, if there is time; a long run has more
LONGEST_GAP = 60  # seconds between points, if there is time
FEWEST_GAMES, MOST_GAMES = 24, 200


@dataclass
class Schedule:
    """Holds the clock of a run. All times are seconds of training, which leaves out start-up and pauses."""

    seconds: float = 0
    overhead: float = 0  # the part of `seconds` that did not go on learning
    point_cost: float = 0  # how long the latest measurement took
    drawing_cost: float = 0
    drawn_at: float = 0

    def is_time_to_measure(self, measured_at: float, share_done: float) -> bool:
        length = self.seconds / max(share_done, 1e-9)
        if self.seconds - measured_at < min(length / POINTS, LONGEST_GAP):
            return False
        closing = max(CLOSING_SECONDS, self.point_cost + self.drawing_cost)
        return self.overhead + self.point_cost <= min(OVERHEAD_SHARE * self.seconds, OVERHEAD_SHARE * length - closing)

    def is_time_to_draw(self) -> bool:
        return self.drawing_cost <= DRAWING_SHARE * (self.seconds - self.drawn_at)

    def affordable_games(self) -> int:
        """Early points are cheap and close together. Later ones differ less, so they need more games."""
        return min(max(int(self.seconds / 2), FEWEST_GAMES), MOST_GAMES)
