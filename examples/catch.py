"""An ordinary pygame script: catch the green fruit and dodge the red rocks, for thirty drops.

python examples/catch.py
spriterl train pygame:examples/catch.py --set game.score=score --frames 120k
"""

import random
import sys

import pygame

pygame.init()
screen = pygame.display.set_mode((320, 240))
clock = pygame.time.Clock()
basket, drops, score = pygame.Rect(140, 220, 40, 10), [], 0

for frame in range(30 * 40):
    if any(event.type == pygame.QUIT for event in pygame.event.get()):
        sys.exit()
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
