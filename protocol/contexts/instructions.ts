/** Every text that tells a model or a person how to save a context is made of these. */
export const LIST_WORDS = {
  routingQuestions:
    "10 to 15 likely searches, from precise to half-remembered, phrased by someone who has not read the body",
  routingEntities:
    "distinctive names from the subject, such as a service, a repository, a ticket prefix or an error message",
} as const;

export const LIST_RULES =
  "Both lists exist only for matching, and are never shown to anyone. When a name is saved again, a list that is left out is kept. " +
  "Put nothing in them that belongs to one machine or person (paths, host names, user names, personal names, email addresses): " +
  "such details belong in the body.";

export const SAVING_INSTRUCTIONS = `routingQuestions: ${LIST_WORDS.routingQuestions}. routingEntities: ${LIST_WORDS.routingEntities}. ${LIST_RULES}`;
