/** Calls to the server. Paths are relative, so each carries the token in the page's address. */

import { notify } from "./notices.js";

/**
 * The answer, or an Error with the server's own words. Warnings are shown as notices.
 * @param {string} path
 * @param {object} parameters
 * @param {Blob} [upload]
 * @returns {Promise<any>}
 */
export async function call(path, parameters = {}, upload = undefined) {
  const text = JSON.stringify(parameters);
  const address = upload ? `${path}?${new URLSearchParams({ arguments: text })}` : path;
  const response = await fetch(address, { method: "POST", body: upload ?? text }).catch(() => {
    throw new Error("The explorer does not answer. Has it been stopped?");
  });
  if (!response.headers.get("content-type")?.includes("json"))
    throw new Error(await response.text());
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  for (const warning of reply.warnings) notify(warning);
  return reply.answer;
}

/**
 * A question that is asked again and again. One request runs at a time, and only the answer to the
 * latest is taken.
 * @template T
 * @param {string} question
 * @param {(answer: T | Error) => void} take
 */
export function standingQuestion(question, take) {
  /** @type {object | null} */
  let latest = null;
  let isAsking = false;

  /** @param {object | null} parameters Null withdraws the question. */
  return async (parameters) => {
    latest = parameters;
    if (isAsking) return;
    isAsking = true;
    let answer;
    for (let asked = null; latest && asked !== latest; ) {
      asked = latest;
      answer = await call(`ask/${question}`, asked).catch((error) => error);
    }
    isAsking = false;
    if (latest) take(answer);
  };
}
