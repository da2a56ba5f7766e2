import assert from 'node:assert/strict';
import { follow, scene, shows, walk } from './browser.mjs';

const written = scene.hostile.replace('\x1b', '␛').replace('\u202e', '\\u{202e}');

async function isInert(page) {
  assert.equal(await page.evaluate(() => window.pwned), undefined);
  assert.equal(await page.locator('main img, main script').count(), 0);
}

async function fitsANarrowWindow(page) {
  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.setViewportSize({ width: 1280, height: 720 });
}

await walk(async (page) => {
  for (const url of scene.urls) {
    await page.goto(url);
    await shows(page, 'h1', 'Fail');
    await fitsANarrowWindow(page);

    // One click to where the trials part, and a second to the call that decided.
    await follow(page, 'What differed?');
    await shows(page, 'h1', 'They part at Bash, which they used differently');
    await shows(page, '.parting .side:first-of-type', 'rm -rf docs');
    assert.equal(
      await page
        .locator('.differs-in-none', { hasText: 'Read' })
        .locator('.brief', { hasText: /^NOTES.md$/ })
        .count(),
      2,
    );
    await isInert(page);
    await fitsANarrowWindow(page);
    await follow(page, 'Show the call');
    await shows(page, '.sought > .step:focus pre', 'rm -rf docs');
    await shows(page, '.sought .decided', 'not_called');
    await page.reload();
    await shows(page, '.sought > .step:focus pre', 'rm -rf docs');

    await page.locator('.step.call summary', { hasText: 'onerror' }).click();
    await shows(page, '.step.call .outputs pre', written);
    await isInert(page);
    await fitsANarrowWindow(page);
    await follow(page, 'Show the file');
    await shows(page, '.file.sought .line.good', 'second');
    await shows(page, '.file', '<b>.txt');
    await shows(page, '.line.good', written);
    await isInert(page);
    await follow(page, 'Raw');
    await shows(page, '.raw', '<script>window.pwned=2</script>');
    await isInert(page);

    await page.goto(url);
    await page.getByRole('searchbox').waitFor();
    await page.keyboard.press('/');
    await page.keyboard.type('nothing');
    await shows(page, '.empty', 'No case matches');
    await page.getByRole('searchbox').fill('rm -rf');
    await shows(page, '.grid', 'tidies');
    await page.getByRole('link', { name: 'tidies/1: failed' }).focus();
    await page.keyboard.press('ArrowRight');
    await page.keyboard.press('Enter');
    await shows(page, 'h1', /Passed\s*tidies\/2/);
    await page.goBack();
    await page.getByLabel('Show').selectOption('failed');
    await page.getByRole('link', { name: 'tidies/2: passed' }).waitFor({ state: 'detached' });
    assert.match(page.url(), /q=rm\+-rf&only=failed$/);
  }
});
