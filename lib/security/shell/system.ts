// Programs that administer the machine. They are dangerous, but for their forms that list, or that work on an image file.

import { type Call, listOf, noteDanger, raise, touch } from "./findings.ts";

const dangerous = new Set(
  listOf(`sudo sudoedit su doas pkexec run0 chroot nsenter mkfs mke2fs mkswap fdisk sfdisk cfdisk gdisk sgdisk parted wipefs
    blkdiscard cryptsetup diskutil mount umount swapon swapoff shutdown reboot halt poweroff init telinit kexec insmod
    rmmod modprobe passwd chpasswd useradd userdel usermod adduser deluser groupadd groupdel visudo chsh iptables
    ip6tables nft ufw pfctl setenforce csrutil nvram killall5`),
);

/** The arguments with which each only reports. */
const reportingForms: Record<string, RegExp> = {
  mount: /^(-l|-t [\w,]+)?$/,
  swapon: /^(-s|--show|--summary)$/,
  fdisk: /^(-l[u]?|--list)( [^- ]\S*)*$/,
  sfdisk: /^(-[ld]|--list|--dump)( [^- ]\S*)*$/,
  gdisk: /^-l [^- ]\S*$/,
  parted: /^(-l|--list|(-s )?[^- ]\S* (unit \w+ )?print)$/,
  iptables: /^(-t \w+ )?-[nv]*[LS]( -[nv]+| [A-Z]+| --line-numbers)*$/,
  ufw: /^status( verbose| numbered)?$/,
  nft: /^list [\w ]+$/,
  diskutil: /^list$/,
};

const diskTools = new Set(listOf("mkfs mke2fs mkswap fdisk sfdisk gdisk sgdisk parted wipefs"));

const familyOf = (program: string): string => program.replace(/^mkfs\..*/, "mkfs");

export const isSystemProgram = (program: string): boolean => dangerous.has(familyOf(program));

export function judgeSystemProgram(call: Call): void {
  const program = familyOf(call.program);
  const isKnown = call.args.every(({ known }) => known);
  const words = call.args.map(({ text }) => text).join(" ");
  if (isKnown && Object.hasOwn(reportingForms, program) && reportingForms[program]?.test(words)) {
    if (program !== "mount") raise(call, "change");
    return;
  }
  raise(call, "change");
  // A device is a protected path, so only the operands that are images pass.
  const operands = call.args.filter(({ text }) => !text.startsWith("-"));
  const isImage =
    isKnown && diskTools.has(program) && operands.some(({ text }) => /\.(img|raw|bin|iso|ext\d)$/.test(text));
  if (isImage) for (const operand of operands) touch(call, operand, /[./]/.test(operand.text) ? "add" : "mention");
  else noteDanger(call.findings, `${call.program} is on the list of dangerous programs.`);
}
