"""viewsmith demo"""

from pathlib import Path

from viewsmith.cli.parsing import Output


def run(output: Output = Path("demo")) -> None:
    """Run both jobs with the shipped models, and leave pictures, short videos and inputs to try.

    Args:
        output: The folder to write to.
    """
    from viewsmith.demo import bird_demo, novel_demo
    from viewsmith.files.atomic import filling

    with filling(output) as staging:
        bird_demo(staging)
        novel_demo(staging)
        names = sorted(path.name for path in staging.iterdir())
    print(*(output / name for name in names), sep="\n")
