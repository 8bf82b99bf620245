// Starts `flatmech lsp` for .mech files. The server does all the work.
import { window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** @type {LanguageClient | undefined} */
let client;

/**
 * @param {import("vscode").ExtensionContext} context
 * @returns {Promise<void>}
 */
export async function activate(context) {
  const command = workspace.getConfiguration("flatmech").get("command", "flatmech");
  const fileEvents = workspace.createFileSystemWatcher("**/*.{mech,csv}");
  context.subscriptions.push(fileEvents);
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "flatmech" }));
  const options = { documentSelector, synchronize: { fileEvents } };
  const starting = new LanguageClient("flatmech", "flatmech", { command, args: ["lsp"] }, options);
  try {
    await starting.start();
    client = starting;
  } catch {
    window.showErrorMessage('Cannot start "flatmech lsp". Install flatmech, or give its path in "flatmech.command".');
  }
}

/** @returns {Promise<void>} */
export async function deactivate() {
  await client?.stop();
}
