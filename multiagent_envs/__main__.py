from multiagent_envs.cli import main

main()
