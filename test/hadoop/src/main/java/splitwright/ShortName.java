package splitwright;

import org.apache.hadoop.security.authentication.util.KerberosName;

/** A principal's short name under the given rules. */
final class ShortName implements Oracle.Operation {
  String rules;
  String mechanism = "hadoop";
  String principal;

  @Override
  public Object answer() throws Exception {
    String usualRules = KerberosName.getRules();
    String usualMechanism = KerberosName.getRuleMechanism();
    try {
      KerberosName.setRules(rules);
      KerberosName.setRuleMechanism(mechanism);
      return new KerberosName(principal).getShortName();
    } finally {
      KerberosName.setRules(usualRules);
      KerberosName.setRuleMechanism(usualMechanism);
    }
  }
}
