const HOME = "SPLITWRIGHT.TEST";

/** `name` is absent where the principal has no short name. test/hadoop/kerberos.test.ts holds these against Hadoop. */
export const RULE_CASES: { rules: string; mechanism?: string; principal: string; name?: string }[] = [
  { rules: "DEFAULT", principal: `alice@${HOME}`, name: "alice" },
  { rules: "DEFAULT", principal: `etl/edge1@${HOME}`, name: "etl" },
  { rules: "DEFAULT", principal: "alice", name: "alice" },
  { rules: "DEFAULT", principal: "alice@CORP" },
  { rules: "DEFAULT", mechanism: "mit", principal: "alice@CORP", name: "alice@CORP" },
  { rules: "RULE:[1:$1@$0](.*@CORP)s/@.*//\n  DEFAULT", principal: "alice@CORP", name: "alice" },
  { rules: "RULE:[1:$1@$0](.*@CORP)s/@.*///L", principal: "Alice@CORP", name: "alice" },
  { rules: "RULE:[1:$1@$0](.*@CORP)s/@.*//", principal: "alice@CORPORATE" },
  { rules: "RULE:[1:$1@$0](.*@\\QCORP.COM\\E$)s/@\\QCORP.COM\\E$//", principal: "bo@CORP.COM", name: "bo" },
  {
    rules: "RULE:[1:$1] RULE:[2:$1@$0]([nd]n@.*)s/.*/hdfs/ DEFAULT",
    principal: `dn/w1@${HOME}`,
    name: "hdfs",
  },
  { rules: "RULE:[2:$2-$1]", principal: "etl/edge1@CORP", name: "edge1-etl" },
  { rules: "RULE:[1:$1]s/\\./_/g", principal: "a.b.c@CORP", name: "a_b_c" },
  { rules: "RULE:[1:$1]s/\\./_/", principal: "a.b.c@CORP", name: "a_b.c" },
  { rules: "RULE:[1:$1]s/(.*)-(.*)/$2$1/", principal: "x-y@CORP", name: "yx" },
  { rules: "RULE:[1:$1]s/^/u$0/", principal: "12@CORP", name: "u12" },
  { rules: "RULE:[1:$1@$0] DEFAULT", principal: `alice@${HOME}` },
  { rules: "RULE:[1:$2]", principal: "alice@CORP" },
  { rules: "RULE:1:$1", principal: "alice@CORP" },
];
