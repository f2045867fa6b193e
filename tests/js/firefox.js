// A flip study from consent to code in Firefox, for tests/browser/test_firefox.py. Playwright
// needs a Firefox of its own, and Puppeteer drives the one that is installed.

import { readFileSync } from "node:fs";

import puppeteer from "puppeteer-core";

const { firefox, link } = JSON.parse(readFileSync(0, "utf8"));
const browser = await puppeteer.launch({ browser: "firefox", executablePath: firefox });
try {
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(String(error)));
  page.setDefaultTimeout(120_000);
  const see = (text) => page.waitForSelector(`::-p-text(${text})`, { visible: true });
  const press = async (text) => (await page.waitForSelector(`button::-p-text(${text})`)).click();
  const word = (number) => page.click(`[data-word="${number}"]`);

  await page.setViewport({ width: 360, height: 640 });
  await page.goto(link);
  await Promise.all([page.waitForNavigation(), press("I agree")]);
  await Promise.all([page.waitForNavigation(), press("Continue")]);
  await see("Sentence 1 of 1");
  await word(1);
  await page.keyboard.type("cold and very, very, very long and so very, very slow");
  const field = await page.$eval(".field textarea", (each) => {
    const { scrollHeight, clientHeight, offsetHeight } = each;
    return { wraps: offsetHeight > 50, clipped: scrollHeight > clientHeight + 1 };
  });
  await press("Save and try another");
  await see("Saved.");
  await word(4);
  await press("Insert after");
  await page.keyboard.type("at best");
  await page.reload();
  await see("at best.");
  await press("Save and go to next");
  await see("A few last questions");
  await page.type("textarea", "one\ntwo");
  await press("Finish");
  await see("All your answers are saved.");
  const code = await page.$eval(".code", (each) => each.textContent);
  console.log(JSON.stringify({ code, field, errors }));
} finally {
  await browser.close();
}
