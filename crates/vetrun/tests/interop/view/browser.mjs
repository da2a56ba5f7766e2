// Starts Chromium for a walk, and fails it if a page throws, breaks its policy or asks elsewhere.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';

const { chromium } = createRequire(`${process.env.INTEROP_MODULES}/`)('playwright-core');

export const scene = JSON.parse(process.argv[2]);

export async function walk(steps) {
  const programs = process.env.PATH.split(':').map((folder) => `${folder}/chromium`);
  const executablePath = programs.find(existsSync);
  assert(executablePath, 'install Chromium');
  const browser = await chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic'],
  });
  const page = await browser.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted/i.test(message.text())) faults.push(message.text());
  });
  page.on('request', (request) => {
    if (!/^(file:|data:|http:\/\/127\.0\.0\.1:)/.test(request.url())) faults.push(request.url());
  });
  try {
    await steps(page);
    assert.deepEqual(faults, []);
    console.log('walked');
  } catch (error) {
    console.error(faults, page.url(), await page.locator('body').innerText());
    throw error;
  } finally {
    await browser.close();
  }
}

/** Waits until an element that fits the selector shows this text. */
export function shows(page, selector, hasText) {
  return page.locator(selector, { hasText }).filter({ visible: true }).first().waitFor();
}

export function follow(page, name) {
  return page.getByRole('link', { name }).first().click();
}
