from ots_engine.cli import main

main()
