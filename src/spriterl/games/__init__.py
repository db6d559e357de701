"""The games, behind one protocol. Private."""

import gymnasium

gymnasium.register("spriterl/BattleCity-v0", "spriterl.games.battle_city.env:BattleCityEnv")
