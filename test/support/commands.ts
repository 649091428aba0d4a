/** Sends a prompt, and gives the words that answered it. */
export async function answerTo({ client, prompt }, text) {
  const before = client.said().length;
  const { error } = await prompt(text);
  if (error) throw new Error(error.message);
  return client.said().slice(before);
}

export const lastSent = (model) => model.requests.at(-1).raw;

/** Gives `adjustGates` a last gate, which waits for `act` in each admission of a turn, and then passes. */
export const duringAdmission = (act) => (gates) => [
  ...gates,
  { ...gates[0], turn: () => Promise.resolve(act()).then(() => "pass") },
];
