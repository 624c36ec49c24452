"""Algorithm 1 of the paper: score every member of the swarm, move it, and repeat."""

from brian_caputron.core.progress import Progress
from brian_caputron.search.bounds import Interval
from brian_caputron.search.journal import Journal
from brian_caputron.search.results import Candidate, scores_of
from brian_caputron.search.swarm import Swarm
from brian_caputron.search.training import Task, Workers


def fly(
    swarm: Swarm,
    intervals: dict[str, Interval],
    generations: int,
    starts: int,
    workers: Workers,
    journal: Journal,
    progress: Progress | None,
) -> list[Candidate]:
    """A resumed search takes the same path as the first, and finds its results in the journal."""
    candidates: list[Candidate] = []
    size, report = len(swarm.positions) * starts, progress or (lambda done, total: None)
    done, total = 0, size * (generations + 1)
    for _ in range(generations + 1):
        points = [
            tuple((name, intervals[name].at(x)) for name, x in zip(intervals, position, strict=True))
            for position in swarm.positions.tolist()
        ]
        tasks = {point: [Task(point, start) for start in range(starts)] for point in points}
        missing = [task for own in tasks.values() for task in own if task.key not in journal.results]
        done += size - len(missing)
        report(done, total)
        for task, outcome in workers.run(missing) if missing else ():
            journal.record(task.key, outcome)
            done += 1
            report(done, total)
        generation = [(dict(point), [journal.results[task.key] for task in tasks[point]]) for point in points]
        swarm.move(scores_of(generation).mean(axis=1))
        candidates += generation
    return candidates
