from tallybayes.cli.main import run

run()
