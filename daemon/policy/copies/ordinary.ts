import { basename } from "node:path";

const GENERATED_FOLDERS = new Set(
  `node_modules bower_components vendor site-packages .venv venv .tox __pycache__ .mypy_cache .pytest_cache .yarn
  .pnpm-store Pods .gradle .terraform dist build _build out target obj coverage htmlcov .next .nuxt .svelte-kit .output
  .turbo .cache`.split(/\s+/),
);
/** People also give these names to folders of their own. */
const PLAIN_NAMES = new Set(["vendor", "build", "out", "target", "obj", "coverage"]);
const GENERATED_FILE = /\.(min\.(js|css)|(js|css|ts)\.map)$/;
const TEMPLATE =
  /[._-](example|sample|template|tmpl|dist|defaults)(\.\w+)?$|^(example|sample|template)\.(env|tfvars)$/i;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)([.-](?!(js|ts|py|go|rb|json)$)[\w.-]+)?$/i;
const SETTINGS_FILE = /^\.env|\.(env|tfvars|properties|ini|cfg|conf|toml|ya?ml)$/i;

const IMPORT =
  /^\s*(import\b|from \S+ import\b|(export .*|\} )from ["']|use [\w:\\]+.*;|using [\w.]+;|package [\w.]+|#\s*include\b|#!|["']use strict|(const|let|var) [^=]+= require\(|#.*coding[:=])/;
/** This is an import that a formatter has spread over lines. Only what is between its brackets is matched. */
const IMPORT_LIST = new RegExp(
  [
    /(?<=^(?:import|export) (?:type |\w{1,64}, )?\{)[\w\s,$]*(?=\} from )/,
    /(?<=^(?:const|let|var) \{)[\w\s,$:]*(?=\} = require\()/,
    // These are Python's and Go's, and then Rust's.
    /(?<=^(?:from \S{1,200} )?import \()[\w\s,"./-]*(?=\))/,
    /(?<=^(?:pub )?use [\w:]{1,200}::\{)[\w\s,:{}*]{0,2000}(?=\};)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gm",
);
const ASSIGNMENT = /^[\s#-]*(?:export )?["']?[\w.-]+["']?\s*[=:]\s*["']?([^\s"']*)["']?,?\s*$/;
const ORDINARY_VALUE =
  /^(|[\d.]{1,5}[a-z]{0,2}|true|false|yes|no|on|off|null|none|dev|development|test|testing|staging|prod|production|local|debug|info|warn|warning|error|utf-?8|utc|root|admin|user|postgres|mysql|redis|password|secret|example|change[_-]?me|[a-z]{2}-[a-z]+-\d|(\w+:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?[\w/]{0,20})$/i;
/** These variables choose a module, a class, a model or a locale, so the project's code and its README repeat them. */
const CHOICE =
  /^[\s#]*(export )?([A-Z\d_]+_)?(MODULE|BACKEND|ENGINE|CLASS|DRIVER|ADAPTER|FLASK_APP|MODEL|LEVEL|LOCALE|LANG|TZ|TIME_?ZONE|NODE_OPTIONS|PYTHONPATH) ?= ?["']?[\w.:/=-]*["']?\s*$/;
const COMMENT = /^\s*(\/\/|#|\/?\*|--|;|<!--|<\?|%|"{3}|'{3})/;
const LEGAL = /copyright|licen[cs]e|warrant|permission|redistribut|liab(le|ility)|rights reserved|proprietary|endorse/i;
const HEADER_CHARACTERS = 4000;
const LONGEST_ORDINARY_LINE = 300;

/** Says whether a folder of this name holds build output or dependencies, whose text is that of other files. */
export function isGeneratedFolder(name: string): boolean {
  return GENERATED_FOLDERS.has(name);
}

export function isGeneratedFile(name: string): boolean {
  return GENERATED_FILE.test(name);
}

/**
 * Says whether a file that git holds, at this path from its top, is build output or a dependency. In an excluded
 * folder, what was committed under a name such as `out/` is taken for the folder's own text.
 */
export function isGeneratedInGit(path: string, isExcludedFolder: (path: string) => boolean): boolean {
  const folders = path.split("/").slice(0, -1);
  const isOwn = (name: string, at: number): boolean =>
    at > 0 && PLAIN_NAMES.has(name) && isExcludedFolder(folders.slice(0, at).join("/"));
  return isGeneratedFile(path) || folders.some((name, at) => isGeneratedFolder(name) && !isOwn(name, at));
}

/** Says whether a file of this name is a template or a licence. If it is permitted, its text passes everywhere. */
export function isTemplate(name: string): boolean {
  return TEMPLATE.test(name) || LICENCE_FILE.test(name);
}

export function isSettingsFile(path: string): boolean {
  return SETTINGS_FILE.test(basename(path));
}

export function isOrdinaryValue(value: string): boolean {
  return ORDINARY_VALUE.test(value);
}

/** Says whether any project could have this line, such as an import or `PORT=3000`. */
export function isOrdinaryLine(line: string, inSettings: boolean): boolean {
  if (line.length > LONGEST_ORDINARY_LINE) return false;
  const value = inSettings ? ASSIGNMENT.exec(line)?.[1] : undefined;
  return value === undefined ? IMPORT.test(line) : CHOICE.test(line) || value.split(",").every(isOrdinaryValue);
}

/** Returns a test of whether a position lies among the names of an import. Ask it about positions in order. */
export function importListsIn(text: string): (at: number) => boolean {
  const lists = [...text.matchAll(IMPORT_LIST)].map(({ index, 0: names }) => ({
    start: index,
    end: index + names.length,
  }));
  let next = 0;
  return (at) => {
    while ((lists[next]?.end ?? at) < at) next++;
    return (lists[next]?.start ?? Number.POSITIVE_INFINITY) <= at;
  };
}

/** Takes the paragraphs of a licence out of the comments with which a file begins. */
export function withoutLicenceHeader(text: string): string {
  const head = text.slice(0, HEADER_CHARACTERS);
  if (!LEGAL.test(head)) return text;
  let [kept, paragraph, length, inBlock] = ["", "", 0, false];
  const endParagraph = (): void => {
    if (!LEGAL.test(paragraph)) kept += paragraph;
    paragraph = "";
  };
  for (const line of head.split(/(?<=\n)/)) {
    if (!inBlock && line.trim() !== "" && !COMMENT.test(line)) break;
    if (/^\s*(\/\*|<!--)/.test(line)) inBlock = true;
    if (/\*\/|-->/.test(line)) inBlock = false;
    length += line.length;
    // A setting that was commented out is no part of the licence above it.
    if (/^\W*\w+\s*=/.test(line)) kept += line;
    else paragraph += line;
    if (!/\w/.test(line)) endParagraph();
  }
  endParagraph();
  return kept + text.slice(length);
}
