package splitwright;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Turns a bind to every interface into a bind to loopback. The shuffle handler and the application
 * master have no setting for that, and the test cluster runs anybody's code without a password.
 */
public final class LoopbackAgent implements ClassFileTransformer, Opcodes {
  private static final String ADDRESS = "java/net/InetAddress";
  private static final String BIND = "(Ljava/net/ProtocolFamily;Ljava/io/FileDescriptor;L" + ADDRESS + ";I)V";
  private static boolean patched;

  public static void premain(String arguments, Instrumentation instrumentation) throws Exception {
    Class<?> net = Class.forName("sun.nio.ch.Net");
    LoopbackAgent agent = new LoopbackAgent();
    instrumentation.addTransformer(agent, true);
    instrumentation.retransformClasses(net);
    instrumentation.removeTransformer(agent);
    if (!patched) throw new IllegalStateException("cannot confine this JDK's sockets to loopback");
    if ("secure".equals(arguments)) instrumentation.addTransformer(new PlainFileAccess());
  }

  /**
   * Under Kerberos, the shuffle and the log aggregation check a file's owner with Hadoop's native library, which
   * Maven does not have. This makes the one class that does so believe that security is off.
   */
  private static final class PlainFileAccess implements ClassFileTransformer {
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] bytes) {
      if (!"org/apache/hadoop/io/SecureIOUtils".equals(name)) return null;
      ClassWriter writer = new ClassWriter(0);
      new ClassReader(bytes).accept(new ClassVisitor(ASM9, writer) {
        @Override
        public MethodVisitor visitMethod(int access, String method, String descriptor, String signature, String[] thrown) {
          return new MethodVisitor(ASM9, super.visitMethod(access, method, descriptor, signature, thrown)) {
            @Override
            public void visitMethodInsn(int opcode, String owner, String called, String shape, boolean onInterface) {
              if (called.equals("isSecurityEnabled")) visitInsn(ICONST_0);
              else super.visitMethodInsn(opcode, owner, called, shape, onInterface);
            }
          };
        }
      }, 0);
      return writer.toByteArray();
    }
  }

  @Override
  public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] bytes) {
    if (!"sun/nio/ch/Net".equals(name)) return null;
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    reader.accept(new ClassVisitor(ASM9, writer) {
      @Override
      public MethodVisitor visitMethod(int access, String method, String descriptor, String signature, String[] thrown) {
        MethodVisitor code = super.visitMethod(access, method, descriptor, signature, thrown);
        if (!method.equals("bind") || !descriptor.equals(BIND)) return code;
        return new MethodVisitor(ASM9, code) {
          @Override
          public void visitCode() {
            super.visitCode();
            Label specific = new Label();
            visitVarInsn(ALOAD, 2);
            visitMethodInsn(INVOKEVIRTUAL, ADDRESS, "isAnyLocalAddress", "()Z", false);
            visitJumpInsn(IFEQ, specific);
            visitMethodInsn(INVOKESTATIC, ADDRESS, "getLoopbackAddress", "()L" + ADDRESS + ";", false);
            visitVarInsn(ASTORE, 2);
            visitLabel(specific);
            visitFrame(F_SAME, 0, null, 0, null);
            patched = true;
          }
        };
      }
    }, 0);
    return writer.toByteArray();
  }
}
