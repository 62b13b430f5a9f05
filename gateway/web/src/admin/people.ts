import type { Account } from "../api/types";

interface ModelUse {
  input: number;
  output: number;
}

export interface Person extends Account {
  created_at: string;
  single_sign_on: boolean;
  role_from_provider: boolean;
  disk_bytes: number;
  tokens_this_month: ModelUse;
  tokens: ModelUse;
}

/** An invitation or a reset link. Only the answer that makes one has its `url`. */
export interface PendingLink {
  id: string;
  kind: "invite" | "reset";
  email: string;
  admin: boolean;
  expires_at: string;
  url?: string;
}

export interface People {
  users: Person[];
  links: PendingLink[];
}

/** What an administrator can do to a person. Each names its words in `people`. */
export type Deed = "promote" | "demote" | "reset" | "signOut" | "remove";
