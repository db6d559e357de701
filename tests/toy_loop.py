"""A loop of the kind that release 0.2's `PygameEnv` played. The best play catches five balls."""

import random

import pygame


def main():
    screen, clock = pygame.display.set_mode((320, 240)), pygame.time.Clock()
    basket, caught = 120, 0
    for _ in range(5):
        ball = 40 * random.randrange(7)
        for height in range(0, 200, 10):
            pygame.event.get()
            keys = pygame.key.get_pressed()
            basket = min(max(basket + 20 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]), 0), 240)
            screen.fill("black")
            screen.fill("yellow", (ball + 24, height, 16, 16))
            screen.fill("cyan", (basket + 20, 216, 24, 16))
            pygame.display.flip()
            clock.tick(30)
            yield caught
        caught += abs(basket - ball) <= 40
    return caught
