"""A bot for your own pygame game. The one change to the game is the line `yield score`.

pip install pygame-ce
python examples/own_game.py [STEPS]
"""

import random
import sys

import pygame

import spriterl


def catch():
    """Catch the green fruit and dodge the red rocks, for thirty drops."""
    screen = pygame.display.set_mode((320, 240))
    clock = pygame.time.Clock()
    basket, drops, score = pygame.Rect(140, 220, 40, 10), [], 0
    for frame in range(30 * 40):
        keys = pygame.key.get_pressed()
        basket.x += 5 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
        basket.clamp_ip(screen.get_rect())
        if frame % 40 == 0:
            drops.append((pygame.Rect(random.randrange(306), 0, 14, 14), random.choice((1, 1, -1))))
        for drop, worth in drops:
            drop.y += 3
            if drop.colliderect(basket):
                score, drop.y = score + worth, 240
        drops = [(drop, worth) for drop, worth in drops if drop.y < 240]

        screen.fill("midnightblue")
        pygame.draw.rect(screen, "wheat", basket)
        for drop, worth in drops:
            pygame.draw.ellipse(screen, "green" if worth > 0 else "red", drop)
        pygame.display.flip()
        clock.tick(60)
        yield score


if __name__ == "__main__":
    env = spriterl.PygameEnv(catch, actions=["", "left", "right"])
    steps = sys.argv[1] if sys.argv[1:] else "120k"
    run = spriterl.train(env, frames=steps, settings={"game.repeat": 4}, out="runs/catch")
    print(f"the last ten episodes: {run.scores[-10:]}")
    print(spriterl.watch(run.out, env=env, boxes=True, seconds=10)["out"])
