/** Which documents go to the server. */

import * as vscode from "vscode";

const CODE = [
  ...["python", "quarto", "rmd"].flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ scheme, language })),
  ),
  // Without their own extensions, VS Code does not know these two languages.
  { scheme: "file", pattern: "**/*.{qmd,Rmd}" },
  { scheme: "vscode-notebook-cell", language: "python" },
];
const MARKDOWN = { scheme: "file", language: "markdown" };
const FRONT_MATTER = /^\s*(<!--\s*)?---/;

/** The server tells a notebook in Markdown from plain Markdown, and leaves that alone. */
export const SELECTOR = [...CODE, MARKDOWN];

export function isCode(document: vscode.TextDocument): boolean {
  return vscode.languages.match(CODE, document) > 0;
}

/** A notebook declares itself in its front matter, so a README alone starts no server. */
export function needsServer(document: vscode.TextDocument): boolean {
  const markdown = vscode.languages.match(MARKDOWN, document) > 0;
  return isCode(document) || (markdown && FRONT_MATTER.test(document.getText()));
}

/** The script or notebook in front of the user. */
export function activeFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const isFile = input instanceof vscode.TabInputText || input instanceof vscode.TabInputNotebook;
  return isFile ? input.uri : undefined;
}
