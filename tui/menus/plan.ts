import { askInPanel } from "../dialogs/panel.ts";
import { enqueue } from "../requests.ts";
import type { Shell } from "../state.ts";

/** Asks whether to carry out the plan that was just made. Sending a message goes on planning. */
export async function offerPlan(shell: Shell): Promise<void> {
  const dispatcher = await shell.opened;
  if (shell.running) return;
  const asks = dispatcher.status().approver !== "nobody";
  const options = [
    { value: "act", label: "Yes, carry it out", letter: "y" },
    ...(asks ? [{ value: "auto", label: "Yes, and turn on automatic approval" }] : []),
    { value: "plan", label: "No, keep planning", letter: "n" },
  ];
  const panel = { question: "Carry out this plan?", heading: "Plan", options, escape: "keep planning", isOffer: true };
  const { value = "plan" } = (await askInPanel(shell, { ...panel, tone: "accent" })) ?? {};
  if (value === "auto") dispatcher.toggleAutoApprove();
  if (value !== "plan") enqueue(shell, shell.requestFor("/act -f"));
}
